#include "model/arguments.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "assay/error.h"

namespace assay {
namespace {

constexpr size_t kSetsPerTask = 4096;
// Decoding all keys takes about as long as decoding this many, one by one.
constexpr size_t kMostSingleKeys = 4;

// Decodes sets on one worker.
class SetDecoder final : public ArgSink {
 public:
  SetDecoder(ArgSetReader read, std::optional<std::string_view> only_key, DecodedArguments& decoded)
      : read_(std::move(read)), only_key_(only_key), decoded_(decoded) {}

  // The rows are kept in `scratch`. First rows are counted from the first of them.
  std::span<const Arg> Decode(RowRange range, Arena& scratch) {
    rows_.clear();
    for (size_t set = range.first; set < range.last; ++set) {
      set_ = ArgSetId::At(set);
      decoded_.first_row[set] = static_cast<uint32_t>(rows_.size());
      read_(set_, *this);
    }
    for (const Arg& row : rows_) {
      if (row.key.index >= types_by_key_.size()) types_by_key_.resize(row.key.index + size_t{1});
      types_by_key_[row.key.index] |= static_cast<uint8_t>(1U << static_cast<unsigned>(row.type));
    }
    const std::span<Arg> kept = scratch.Allocate<Arg>(rows_.size());
    std::copy(rows_.begin(), rows_.end(), kept.begin());
    return kept;
  }

  void MergeTypes() const {
    std::transform(types_by_key_.begin(), types_by_key_.end(), decoded_.types_by_key.begin(),
                   decoded_.types_by_key.begin(), std::bit_or<>());
  }

  void SetEncoded(std::string_view encoded) override { encoded_ = encoded; }
  void AddNull(std::string_view key) override { Row(key, ArgType::kNull); }
  void AddBool(std::string_view key, bool value) override { Row(key, ArgType::kBool).bits = value ? 1 : 0; }

  void AddNumber(std::string_view key, Number value) override { Row(key, TypeOf(value)).bits = value.bits; }

  void AddText(std::string_view key, std::string_view text) override {
    Arg& row = Row(key, ArgType::kText);
    if (&row == &unwanted_) return;
    const std::less_equal<> not_after;
    const bool is_encoded = not_after(encoded_.begin(), text.begin()) && not_after(text.end(), encoded_.end());
    row.text_data = (is_encoded ? text : decoded_.text.Copy(text)).data();
    row.text_size = static_cast<uint32_t>(text.size());
  }

 private:
  struct KeyState {
    StringId id;
    ArgSetId last_set;
    size_t last_row = 0;
    std::string_view text;
    KeyState* next = nullptr;  // The key that last followed it, and so most likely does again.
  };

  KeyState& StateOf(std::string_view key) {
    KeyState*& next = previous_->next;
    if (next == nullptr || next->text != key) {
      auto entry = keys_.find(key);
      if (entry == keys_.end()) {
        KeyState& added = states_.emplace_back(KeyState{.id = decoded_.keys.Intern(key), .text = key_text_.Copy(key)});
        entry = keys_.emplace(added.text, &added).first;
      }
      next = entry->second;
    }
    return *(previous_ = next);
  }

  // A key that the set already has gives its row again.
  Arg& Row(std::string_view key, ArgType type) {
    if (only_key_ && key != *only_key_) return unwanted_;
    KeyState& state = StateOf(key);
    if (state.last_set != set_) {
      state.last_set = set_;
      state.last_row = rows_.size();
      rows_.emplace_back();
    }
    return rows_[state.last_row] = {.key = state.id, .set = set_, .type = type};
  }

  ArgSetReader read_;
  std::optional<std::string_view> only_key_;
  Arg unwanted_{};
  DecodedArguments& decoded_;
  Arena key_text_;
  std::deque<KeyState> states_ = {{}};
  KeyState* previous_ = &states_.front();
  absl::flat_hash_map<std::string_view, KeyState*> keys_;
  std::vector<uint8_t> types_by_key_;
  std::vector<Arg> rows_;
  ArgSetId set_;
  std::string_view encoded_;
};

// `make_reader` is called for each worker.
std::unique_ptr<DecodedArguments> DecodeSets(size_t sets, const std::function<ArgSetReader()>& make_reader,
                                             std::optional<std::string_view> only_key, const Workers& workers) {
  const size_t tasks = (sets + kSetsPerTask - 1) / kSetsPerTask;
  auto decoded = std::make_unique<DecodedArguments>();
  DecodedArguments& out = *decoded;
  out.first_row = Column<uint32_t>(sets + 1);

  Arena scratch;
  std::vector<std::unique_ptr<SetDecoder>> decoders(workers.size());
  for (auto& each : decoders) each = std::make_unique<SetDecoder>(make_reader(), only_key, out);
  std::vector<std::span<const Arg>> pieces(tasks);
  workers.ForEachRange(sets, kSetsPerTask, [&](size_t first, size_t last, size_t worker) {
    pieces[first / kSetsPerTask] = decoders[worker]->Decode({first, last}, scratch);
  });
  out.types_by_key.resize(out.keys.string_count());
  for (const auto& each : decoders) each->MergeTypes();

  std::vector<size_t> starts = {0};
  for (const std::span<const Arg> piece : pieces) starts.push_back(starts.back() + piece.size());
  if (starts.back() > kMostRows) throw Error(fmt::format("the trace has over {} arguments, the limit", kMostRows));
  out.rows = Column<Arg>(starts.back());
  out.first_row[sets] = static_cast<uint32_t>(starts.back());
  workers.ForEachRange(sets, kSetsPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
    const size_t task = first / kSetsPerTask;
    std::copy(pieces[task].begin(), pieces[task].end(), out.rows.begin() + starts[task]);
    for (size_t set = first; set < last; ++set) out.first_row[set] += static_cast<uint32_t>(starts[task]);
  });
  return decoded;
}

}  // namespace

std::optional<Number> Arg::number() const {
  if (type == ArgType::kNull || type == ArgType::kText) return std::nullopt;
  if (type == ArgType::kReal) return Number{Number::Kind::kReal, bits};
  return Number{type == ArgType::kUnsigned ? Number::Kind::kUnsigned : Number::Kind::kSigned, bits};
}

std::optional<std::string_view> Arg::text() const {
  return type == ArgType::kText ? std::optional(std::string_view(text_data, text_size)) : std::nullopt;
}

void Arg::Report(std::string_view name, ArgSink& sink) const {
  if (type == ArgType::kBool) return sink.AddBool(name, bits != 0);
  if (const std::optional<Number> value = number()) return sink.AddNumber(name, *value);
  type == ArgType::kText ? sink.AddText(name, {text_data, text_size}) : sink.AddNull(name);
}

std::span<const Arg> DecodedArguments::Of(ArgSetId set) const {
  if (set.index >= first_row.size() - 1) return {};
  return {rows.begin() + first_row[set.index], rows.begin() + first_row[set.index + 1]};
}

const Arg* DecodedArguments::Find(ArgSetId set, StringId key) const {
  for (const Arg& arg : Of(set)) {
    if (arg.key == key) return &arg;
  }
  return nullptr;
}

KeyValues::KeyValues(const DecodedArguments& decoded, std::string_view key)
    : decoded_(&decoded), key_(decoded.keys.Find(key).value_or(StringId{})) {}

struct Arguments::State {
  size_t sets = 0;
  ArgSetReader reader;
  std::function<ArgSetReader(std::string_view key)> make_key_reader;  // Empty if that would be no quicker.
  std::mutex mutex;
  std::unique_ptr<DecodedArguments> decoded;
  std::map<std::string, std::unique_ptr<DecodedArguments>, std::less<>> single_keys;
};

Arguments::Arguments() : state_(std::make_unique<State>()) {}

Arguments::Arguments(std::unique_ptr<Arena> storage, Column<EncodedArgSet> sets, ArgDecoder decoder,
                     KeyDecoderMaker key_decoders)
    : Arguments() {
  state_->sets = sets.size();
  const auto owned =
      std::make_shared<std::pair<decltype(storage), decltype(sets)>>(std::move(storage), std::move(sets));
  const auto reader_with = [owned](ArgDecoder decode) -> ArgSetReader {
    return [owned, decode = std::move(decode)](ArgSetId id, ArgSink& sink) {
      const EncodedArgSet& set = owned->second[id.index];
      for (const std::string_view* part : {set.first, set.second}) {
        if (part == nullptr) continue;
        sink.SetEncoded(*part);
        decode(*part, sink);
      }
    };
  };
  state_->reader = reader_with(std::move(decoder));
  if (!key_decoders) return;
  state_->make_key_reader = [reader_with, make = std::move(key_decoders)](std::string_view key) {
    return reader_with(make(key));
  };
}

Arguments::Arguments(size_t sets, ArgSetReader reader) : Arguments() {
  state_->sets = sets;
  state_->reader = std::move(reader);
}

Arguments::Arguments(Arguments&&) noexcept = default;
Arguments& Arguments::operator=(Arguments&&) noexcept = default;
Arguments::~Arguments() = default;

size_t Arguments::size() const { return state_->sets; }

void Arguments::Read(ArgSetId set, ArgSink& sink) const {
  if (set.index < state_->sets) state_->reader(set, sink);
}

const DecodedArguments& Arguments::Decode(const Workers& workers) const {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->decoded)
    state_->decoded = DecodeSets(
        size(), [&] { return state_->reader; }, std::nullopt, workers);
  return *state_->decoded;
}

KeyValues Arguments::ValuesOf(std::string_view key, const Workers& workers) const {
  std::unique_lock lock(state_->mutex);
  auto& known = state_->single_keys;
  if (const auto entry = known.find(key); entry != known.end()) return {*entry->second, key};
  if (state_->decoded || !state_->make_key_reader || known.size() == kMostSingleKeys) {
    lock.unlock();
    return {Decode(workers), key};
  }
  auto decoded = DecodeSets(
      size(), [&] { return state_->make_key_reader(key); }, key, workers);
  return {*known.emplace(key, std::move(decoded)).first->second, key};
}

}  // namespace assay
