#include "import/json/object_reader.h"

#include <algorithm>
#include <cassert>
#include <new>
#include <string>

#include "base/decimal.h"
#include "base/hash.h"
#include "import/json/simd.h"

namespace assay {
namespace {

constexpr size_t kMostSteps = 4096;
constexpr size_t kMostChoices = 24;
constexpr size_t kLongestLesson = 64 << 10;
constexpr unsigned kMostFailedLessons = 16;  // Between two refreshes.
constexpr unsigned kRefreshesBeforeForgetting = 64;
constexpr uint16_t kMisfitsOnTrial = 64;
constexpr uint32_t kFewestFitsOnTrial = 256;
constexpr uint16_t kValuesWithoutPattern = 4096;
constexpr int kDeepestNesting = 3;

}  // namespace

// A literal, and what comes after it.
struct ObjectReader::Step {
  enum class Then : uint8_t { kValue, kMoreLiteral, kDone };

  // A pattern that only sometimes fits is worse than none, as the processor cannot foresee when. So each is on trial
  // until enough values have missed it. Then it is replaced, or if few did fit, the step goes without for a while.
  [[gnu::noinline]] void Reconsider(std::string_view text, const JsonValue& value) {
    const bool has_failed = has_pattern && fits < kFewestFitsOnTrial;
    has_pattern = !has_failed && text.size() < BytePattern::kBytes;
    fits = 0;
    misfits_left = has_failed ? kValuesWithoutPattern : kMisfitsOnTrial;
    if (!has_pattern) return;
    pattern = BytePattern::Like(text);
    usual = value;
    usual_size = static_cast<uint8_t>(text.size());
    usual_quotes = text.front() == '"' ? 1 : 0;
  }

  BytePattern pattern;  // What the value usually looks like.
  std::array<char, kLiteralBytes> literal;
  JsonValue usual;  // All but its place holds for any value that fits the pattern.
  Step* next;
  Step* otherwise;  // The next choice, if this literal is not there.
  uint32_t mask;
  uint32_t present;  // The fields up to here.
  uint32_t fits;
  uint16_t misfits_left = 2;
  bool has_pattern;
  uint8_t size;
  uint8_t field;
  Then then;
  uint8_t usual_size;
  uint8_t usual_quotes;
};

template <class Simd>
struct ShapeMatcher {
  using Step = ObjectReader::Step;

  // Returns the end of the object, or null if it has no known shape. Zero bytes end the text and match nothing, so no
  // bounds are checked. Only the outermost object fills in `fields`.
  template <int kDepth>
  static const char* MatchObject(ObjectReader& reader, const char* at, Step* step, JsonFields* fields) {
    while (step != nullptr) {
      if (!Simd::StartsWith(at, step->literal.data(), step->mask)) [[unlikely]] {
        step = step->otherwise;
        continue;
      }
      at += step->size;
      JsonValue* const value = kDepth == 0 ? &fields->values[step->field] : nullptr;
      if (step->has_pattern && Simd::Fits(at, step->pattern)) [[likely]] {
        if constexpr (kDepth == 0) (*value = step->usual).data = at + step->usual_quotes;
        at += step->usual_size;
        ++step->fits;
      } else if (step->then == Step::Then::kDone) {
        if (kDepth == 0) fields->present = step->present;
        return at;
      } else if (step->then == Step::Then::kValue) {
        const char* const end = MatchValue<kDepth>(reader, at, value);
        if (end == nullptr) break;
        if (--step->misfits_left == 0) step->Reconsider({at, end}, kDepth == 0 ? *value : step->usual);
        at = end;
      }
      step = step->next;
    }
    return nullptr;
  }

  template <int kDepth>
  static const char* MatchValue(ObjectReader& reader, const char* at, JsonValue* value) {
    const auto keep = [&](const char* start, const char* end, JsonKind kind, size_t whole_digits = 0) {
      if (kDepth == 0)
        *value = {start, static_cast<uint32_t>(end - start), kind, false, static_cast<uint8_t>(whole_digits)};
      return end;
    };
    if (*at == '"') {
      const char* const end = Simd::SkipPlainText(at + 1);
      if (*end == '"') [[likely]]
        return keep(at + 1, end, JsonKind::kString) + 1;
    } else if (IsDigit(*at)) {
      const size_t whole = Simd::CountDigits(at);
      const char* end = at + whole;
      if (*end == ',') return keep(at, end, JsonKind::kNumber, whole);
      if (*end == '.' && IsDigit(end[1])) end += 1 + Simd::CountDigits(end + 1);
      // Whatever may follow a whole number is outside this range, and whatever would continue one is inside it.
      if (*end < '.' || *end > 'e') [[likely]]
        return keep(at, end, JsonKind::kNumber, whole);
    } else if constexpr (kDepth < kDeepestNesting) {
      if (*at == '{') {
        const char* const end =
            at[1] == '}' ? at + 2 : MatchObject<kDepth + 1>(reader, at, reader.NestedRoot(at), nullptr);
        return end != nullptr ? keep(at, end, JsonKind::kObject) : reader.ReadUnusual(at, value, true);
      }
    }
    return reader.ReadUnusual(at, value, false);
  }

  static const char* Match(ObjectReader& reader, const char* at, JsonFields& fields) {
    return MatchObject<0>(reader, at, reader.root_, &fields);
  }
};

namespace {

// Flattening compiles the whole matcher for the processor of its entry point.
[[gnu::flatten]] const char* MatchPortably(ObjectReader& reader, const char* at, JsonFields& fields) {
  return ShapeMatcher<PortableSimd>::Match(reader, at, fields);
}

#ifdef ASSAY_AVX2
[[ASSAY_AVX2, gnu::flatten]] const char* MatchWithAvx2(ObjectReader& reader, const char* at, JsonFields& fields) {
  return ShapeMatcher<Avx2Simd>::Match(reader, at, fields);
}
#endif

}  // namespace

ObjectReader::ObjectReader(std::span<const std::string_view> keys, [[maybe_unused]] SimdLevel simd)
    : keys_(keys),
      match_(MatchPortably),
      count_newlines_(PortableSimd::CountNewlines),
      step_memory_(kMostSteps * sizeof(Step)) {
  assert(keys.size() < JsonFields::kOtherKeys);
#ifdef ASSAY_AVX2
  if (simd == SimdLevel::kAvx2) {
    match_ = MatchWithAvx2;
    count_newlines_ = Avx2Simd::CountNewlines;
  }
#endif
}

// Nested objects have many shapes, so they are told apart by the start of their first key.
ObjectReader::Step*& ObjectReader::NestedRoot(const char* object) {
  return nested_roots_[HashBits(LoadWord(object) << 24, std::countr_zero(kNestedRoots))];
}

[[gnu::noinline]] const char* ObjectReader::ReadUnusual(const char* at, JsonValue* value, bool learn) {
  JsonScanner scanner({at, end_});
  JsonValue read;
  if (!scanner.ReadValue(read) || scanner.oddities() != 0) return nullptr;
  if (learn) Learn(read, NestedRoot(at));
  if (value != nullptr) *value = read;
  return scanner.position();
}

bool ObjectReader::ReadAndLearn(JsonScanner& scanner, JsonFields& fields) {
  const char* const start = scanner.position();
  fields.present = 0;
  const bool ok = scanner.ReadItems([&] {
    JsonValue key;
    if (!scanner.ReadKey(key)) return false;
    const uint8_t field = FieldOf(key);
    fields.present |= 1U << field;
    return scanner.ReadValue(fields.values[field]);
  });
  if (ok && scanner.oddities() == 0) {
    Learn({start, static_cast<uint32_t>(scanner.position() - start), JsonKind::kObject}, root_);
  }
  return ok;
}

uint8_t ObjectReader::FieldOf(const JsonValue& key) const {
  std::string scratch;
  const auto found = std::find(keys_.begin(), keys_.end(), key.Text(scratch));
  return static_cast<uint8_t>(found == keys_.end() ? JsonFields::kOtherKeys
                                                   : static_cast<size_t>(found - keys_.begin()));
}

void ObjectReader::Learn(const JsonValue& object, Step*& root) {
  if (failed_lessons_ >= kMostFailedLessons || object.size > kLongestLesson) return;
  JsonScanner scanner(object.raw());
  const char* literal = object.data;
  Step** choices = &root;
  uint32_t present = 0;
  const bool learned_members = scanner.ReadItems([&] {
    JsonValue key;
    JsonValue value;
    if (!scanner.ReadKey(key) || !scanner.SkipSpace()) return false;
    const uint8_t field = FieldOf(key);
    present |= 1U << field;
    choices = LearnLiteral(choices, {literal, scanner.position()}, {.field = field, .then = Step::Then::kValue});
    if (choices == nullptr || !scanner.ReadValue(value)) return false;
    literal = scanner.position();
    return true;
  });
  const Step done = {.present = present, .then = Step::Then::kDone};
  if (!learned_members || LearnLiteral(choices, {literal, scanner.position()}, done) == nullptr) ++failed_lessons_;
}

// `last` says what follows the literal. Returns where the choices after it are listed, or null if there is no room.
ObjectReader::Step** ObjectReader::LearnLiteral(Step** choices, std::string_view literal, const Step& last) {
  static constexpr Step kGoesOn = {.field = JsonFields::kOtherKeys, .then = Step::Then::kMoreLiteral};
  for (; !literal.empty(); choices = &(*choices)->next) {
    const std::string_view piece = literal.substr(0, kLiteralBytes);
    literal.remove_prefix(piece.size());
    const Step& model = literal.empty() ? last : kGoesOn;

    for (size_t tried = 1; *choices != nullptr; ++tried) {
      Step& choice = **choices;
      if (std::string_view(choice.literal.data(), choice.size) == piece) break;
      if (tried == kMostChoices) return nullptr;
      choices = &choice.otherwise;
    }
    if (*choices == nullptr) {
      if (step_count_ == kMostSteps) return nullptr;
      Step* const step = new (static_cast<Step*>(step_memory_.data()) + step_count_++) Step(model);
      step->mask = ~uint32_t{0} >> (kLiteralBytes - piece.size());
      step->size = static_cast<uint8_t>(piece.size());
      piece.copy(step->literal.data(), piece.size());
      *choices = step;
    }
    if ((*choices)->then != model.then) return nullptr;
  }
  return choices;
}

void ObjectReader::Refresh() {
  if (failed_lessons_ >= kMostFailedLessons && ++refreshes_while_full_ == kRefreshesBeforeForgetting) {
    refreshes_while_full_ = 0;
    step_count_ = 0;
    root_ = nullptr;
    nested_roots_ = {};
  }
  failed_lessons_ = 0;
}

}  // namespace assay
