#include "model/dictionary.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <mutex>

#include "assay/error.h"
#include "base/decimal.h"
#include "base/memory.h"

namespace assay {
namespace {

// An event keeps its label in 30 bits.
constexpr size_t kMostEntries = 1'000'000'000;

void CheckRoom(size_t entries) {
  if (entries >= kMostEntries)
    throw Error(fmt::format("the trace has over {} distinct names, the limit", kMostEntries));
}

}  // namespace

std::optional<Identifier> Identifier::OfNumber(std::string_view text) {
  constexpr size_t kMostDigits = 18;
  if (text.empty() || text.size() > kMostDigits || (text.size() > 1 && text.front() == '0')) return std::nullopt;
  uint64_t number = 0;
  for (const char c : text) {
    if (!IsDigit(c)) return std::nullopt;
    number = number * 10 + static_cast<uint64_t>(c - '0');
  }
  return Identifier{number};
}

struct Dictionary::Index {
  std::mutex mutex;
  Arena text;
  absl::flat_hash_map<std::string_view, StringId> strings;
  absl::flat_hash_map<std::pair<StringId, StringId>, LabelId> labels;
};

Dictionary::Dictionary() : index_(std::make_unique<Index>()) {}
Dictionary::Dictionary(Dictionary&&) noexcept = default;
Dictionary& Dictionary::operator=(Dictionary&&) noexcept = default;
Dictionary::~Dictionary() = default;

StringId Dictionary::Intern(std::string_view text) {
  const std::scoped_lock lock(index_->mutex);
  const auto entry = index_->strings.lazy_emplace(text, [&](const auto& construct) {
    CheckRoom(strings_.size());
    strings_.push_back(index_->text.Copy(text));
    construct(strings_.back(), StringId::At(strings_.size() - 1));
  });
  return entry->second;
}

LabelId Dictionary::Intern(Label label) {
  const std::scoped_lock lock(index_->mutex);
  CheckRoom(labels_.size());
  const auto [entry, added] = index_->labels.try_emplace({label.name, label.category}, LabelId::At(labels_.size()));
  if (added) labels_.push_back(label);
  return entry->second;
}

Identifier Dictionary::Identify(std::string_view text) {
  const std::optional<Identifier> number = Identifier::OfNumber(text);
  return number ? *number : Identifier::Of(Intern(text));
}

std::optional<StringId> Dictionary::Find(std::string_view text) const {
  const auto entry = index_->strings.find(text);
  return entry == index_->strings.end() ? std::nullopt : std::optional(entry->second);
}

std::string Dictionary::operator[](Identifier id) const {
  if (!id) return "";
  if ((id.bits & Identifier::kTextBit) == 0) return std::to_string(id.bits);
  return std::string(strings_[id.bits & ~Identifier::kTextBit]);
}

}  // namespace assay
