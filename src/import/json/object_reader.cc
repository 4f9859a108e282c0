#include "import/json/object_reader.h"

#include <algorithm>
#include <cassert>
#include <new>
#include <string>

#include "base/decimal.h"
#include "import/json/simd.h"

namespace assay {
namespace {

constexpr size_t kMostSteps = 4096;
constexpr size_t kMostChoices = 24;
constexpr size_t kLongestLesson = 64 << 10;
constexpr unsigned kMostFailedLessons = 16;  // Between two refreshes.
constexpr unsigned kRefreshesBeforeForgetting = 64;
constexpr int kDeepestNesting = 3;

}  // namespace

// A literal, and what comes after it. One cache line.
struct ObjectReader::Step {
  enum class Then : uint8_t { kValue, kMoreLiteral, kDone };

  std::array<char, kLiteralBytes> literal;
  uint32_t mask;
  uint32_t field_bit;
  uint8_t size;
  uint8_t field;
  Then then;
  StepId next;
  StepId otherwise;  // The next choice, if this literal is not there.
  std::array<char, 16> padding;
};

template <class Simd>
struct ShapeMatcher {
  using Step = ObjectReader::Step;

  // Returns the end of the object, or null if it has no known shape. Zero bytes end the text and match nothing, so no
  // bounds are checked. Only the outermost object fills in `fields`.
  template <int kDepth>
  static const char* MatchObject(ObjectReader& reader, const char* at, ObjectReader::StepId id, JsonFields& fields) {
    const Step* const steps = reader.steps();
    uint32_t present = 0;
    JsonValue ignored;
    while (id != 0) {
      const Step& step = steps[id];
      if (!Simd::StartsWith(at, step.literal.data(), step.mask)) {
        id = step.otherwise;
        continue;
      }
      at += step.size;
      id = step.next;
      if (step.then == Step::Then::kValue) {
        present |= step.field_bit;
        at = MatchValue<kDepth>(reader, at, kDepth == 0 ? fields.values[step.field] : ignored, fields);
        if (at == nullptr) break;
      } else if (step.then == Step::Then::kDone) {
        if (kDepth == 0) fields.present = present;
        return at;
      }
    }
    return nullptr;
  }

  template <int kDepth>
  static const char* MatchValue(ObjectReader& reader, const char* at, JsonValue& value, JsonFields& fields) {
    if (*at == '"') {
      const char* const end = Simd::SkipPlainText(at + 1);
      if (*end == '"') {
        value = {at + 1, static_cast<uint32_t>(end - at - 1), JsonKind::kString};
        return end + 1;
      }
    } else if (IsDigit(*at)) {
      const size_t whole = Simd::CountDigits(at);
      const char* end = at + whole;
      if (*end == '.' && IsDigit(end[1])) end += 1 + Simd::CountDigits(end + 1);
      // Whatever may follow a whole number is outside this range, and whatever would continue one is inside it.
      if (*end < '.' || *end > 'e') {
        value = {at, static_cast<uint32_t>(end - at), JsonKind::kNumber, false, static_cast<uint8_t>(whole)};
        return end;
      }
    } else if constexpr (kDepth < kDeepestNesting) {
      if (*at == '{') {
        const char* const end =
            at[1] == '}' ? at + 2 : MatchObject<kDepth + 1>(reader, at, reader.NestedRoot(at), fields);
        if (end == nullptr) return reader.ReadUnusual(at, value, true);
        value = {at, static_cast<uint32_t>(end - at), JsonKind::kObject};
        return end;
      }
    }
    return reader.ReadUnusual(at, value, false);
  }

  static const char* Match(ObjectReader& reader, const char* at, JsonFields& fields) {
    return MatchObject<0>(reader, at, reader.root_, fields);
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
  static_assert(sizeof(Step) == 64);
  assert(keys.size() < JsonFields::kOtherKeys);
#ifdef ASSAY_AVX2
  if (simd == SimdLevel::kAvx2) {
    match_ = MatchWithAvx2;
    count_newlines_ = Avx2Simd::CountNewlines;
  }
#endif
}

ObjectReader::Step* ObjectReader::steps() const { return static_cast<Step*>(step_memory_.data()); }

// Nested objects have many shapes, so they are told apart by the start of their first key.
ObjectReader::StepId& ObjectReader::NestedRoot(const char* object) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return nested_roots_[(LoadWord(object) << 24) * kGoldenRatio >> (64 - std::countr_zero(kNestedRoots))];
}

[[gnu::noinline]] const char* ObjectReader::ReadUnusual(const char* at, JsonValue& value, bool learn) {
  JsonScanner scanner({at, end_});
  if (!scanner.ReadValue(value) || scanner.oddities() != 0) return nullptr;
  if (learn) Learn(value, NestedRoot(at));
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

void ObjectReader::Learn(const JsonValue& object, StepId& root) {
  if (failed_lessons_ >= kMostFailedLessons || object.size > kLongestLesson) return;
  JsonScanner scanner(object.raw());
  const char* literal = object.data;
  StepId* choices = &root;
  const bool learned_members = scanner.ReadItems([&] {
    JsonValue key;
    JsonValue value;
    if (!scanner.ReadKey(key) || !scanner.SkipSpace()) return false;
    choices = LearnLiteral(choices, {literal, scanner.position()}, FieldOf(key), false);
    if (choices == nullptr || !scanner.ReadValue(value)) return false;
    literal = scanner.position();
    return true;
  });
  if (!learned_members || LearnLiteral(choices, {literal, scanner.position()}, 0, true) == nullptr) ++failed_lessons_;
}

// Returns where the choices after this literal are listed, or null if there is no room.
ObjectReader::StepId* ObjectReader::LearnLiteral(StepId* choices, std::string_view literal, uint8_t field,
                                                 bool closes) {
  for (; !literal.empty(); choices = &steps()[*choices].next) {
    const std::string_view piece = literal.substr(0, kLiteralBytes);
    literal.remove_prefix(piece.size());
    const Step::Then at_end = closes ? Step::Then::kDone : Step::Then::kValue;
    const Step::Then then = literal.empty() ? at_end : Step::Then::kMoreLiteral;

    for (size_t tried = 1; *choices != 0; ++tried) {
      Step& choice = steps()[*choices];
      if (std::string_view(choice.literal.data(), choice.size) == piece) break;
      if (tried == kMostChoices) return nullptr;
      choices = &choice.otherwise;
    }
    if (*choices == 0) {
      if (step_count_ == kMostSteps) return nullptr;
      Step* step = new (steps() + step_count_) Step{.mask = ~uint32_t{0} >> (kLiteralBytes - piece.size()),
                                                    .field_bit = 1U << field,
                                                    .size = static_cast<uint8_t>(piece.size()),
                                                    .field = field,
                                                    .then = then};
      piece.copy(step->literal.data(), piece.size());
      *choices = step_count_++;
    }
    if (steps()[*choices].then != then) return nullptr;
  }
  return choices;
}

void ObjectReader::Refresh() {
  if (failed_lessons_ >= kMostFailedLessons && ++refreshes_while_full_ == kRefreshesBeforeForgetting) {
    refreshes_while_full_ = 0;
    step_count_ = 1;
    root_ = 0;
    nested_roots_ = {};
  }
  failed_lessons_ = 0;
}

}  // namespace assay
