#include "model/dictionary.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <mutex>

#include "assay/error.h"
#include "base/hash.h"
#include "base/memory.h"

namespace assay {
namespace {

// An event keeps its label in 30 bits.
constexpr size_t kMostEntries = 1'000'000'000;

// Keeping the hash spares a growing map from reading every string again.
struct HashedText {
  explicit HashedText(std::string_view text) : text(text), hash(XXH3_64bits(text.data(), text.size())) {}
  bool operator==(const HashedText& other) const { return hash == other.hash && text == other.text; }

  template <class Hash>
  friend Hash AbslHashValue(Hash state, const HashedText& key) {
    return Hash::combine(std::move(state), key.hash);
  }

  std::string_view text;
  uint64_t hash;
};

}  // namespace

// Workers that meet new names would queue at a single lock, so the look-ups are divided among several.
struct Dictionary::Index {
  static constexpr int kShardBits = 5;

  struct alignas(64) Shard {
    std::mutex mutex;
    absl::flat_hash_map<HashedText, StringId> strings;
    absl::flat_hash_map<uint64_t, LabelId> labels;
  };

  Shard& ShardFor(uint64_t hash) { return shards[HashBits(hash, kShardBits)]; }

  template <class RowId, class Row>
  RowId Append(std::vector<Row>& rows, const Row& row) {
    const std::scoped_lock lock(append_mutex);
    if (rows.size() == kMostEntries)
      throw Error(fmt::format("the trace has over {} distinct names, the limit", kMostEntries));
    rows.push_back(row);
    return RowId::At(rows.size() - 1);
  }

  std::array<Shard, size_t{1} << kShardBits> shards;
  std::mutex append_mutex;
  Arena text;
};

Dictionary::Dictionary() : index_(std::make_unique<Index>()) {}
Dictionary::Dictionary(Dictionary&&) noexcept = default;
Dictionary& Dictionary::operator=(Dictionary&&) noexcept = default;
Dictionary::~Dictionary() = default;

StringId Dictionary::Intern(std::string_view text) {
  HashedText key(text);
  Index::Shard& shard = index_->ShardFor(key.hash);
  const std::scoped_lock lock(shard.mutex);
  if (const auto known = shard.strings.find(key); known != shard.strings.end()) return known->second;
  key.text = index_->text.Copy(text);
  return shard.strings[key] = index_->Append<StringId>(strings_, key.text);
}

LabelId Dictionary::Intern(Label label) {
  const uint64_t key = uint64_t{label.category.index} << 32 | label.name.index;
  Index::Shard& shard = index_->ShardFor(key);
  const std::scoped_lock lock(shard.mutex);
  LabelId& id = shard.labels[key];
  if (!id) id = index_->Append<LabelId>(labels_, label);
  return id;
}

Identifier Dictionary::Identify(std::string_view text) {
  const std::optional<Identifier> number = Identifier::OfNumber(text);
  return number ? *number : Identifier::Of(Intern(text));
}

std::optional<StringId> Dictionary::Find(std::string_view text) const {
  const HashedText key(text);
  const auto& strings = index_->ShardFor(key.hash).strings;
  const auto entry = strings.find(key);
  return entry == strings.end() ? std::nullopt : std::optional(entry->second);
}

std::string Dictionary::operator[](Identifier id) const {
  if (!id) return "";
  if ((id.bits & Identifier::kTextBit) == 0) return std::to_string(id.bits);
  return std::string(strings_[id.bits & ~Identifier::kTextBit]);
}

}  // namespace assay
