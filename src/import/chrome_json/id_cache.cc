#include "import/chrome_json/id_cache.h"

#include "import/chrome_json/event.h"

namespace assay::chrome_json {

// Where names hardly repeat, a larger cache would only be a second, slower dictionary.
void IdCache::Forget() {
  entries_.resize(1);
  std::fill(recent_.begin(), recent_.end(), 0);
  entry_by_key_.clear();
  ids_.clear();
  text_ = std::make_unique<Arena>();
}

LabelId IdCache::FindLabel(const Spellings& key, const JsonValue& name, const JsonValue& category, uint32_t& recent) {
  if (entries_.size() > kMostEntries) Forget();
  auto known = entry_by_key_.find(key);
  if (known == entry_by_key_.end()) {
    const assay::Label label = {InternText(name, dictionary_), InternText(category, dictionary_)};
    entries_.push_back({{text_->Copy(key.first), text_->Copy(key.second)}, dictionary_.Intern(label)});
    known = entry_by_key_.emplace(entries_.back().key, static_cast<uint32_t>(entries_.size() - 1)).first;
  }
  recent = known->second;
  return entries_[recent].label;
}

Identifier IdCache::Id(const JsonValue& value) {
  if (value.is_null()) return {};
  if (value.whole_digits == value.size && value.size - 1 < 8 && *value.data != '0')
    return {ParseDigits(value.data, value.size)};
  if (const std::optional<Identifier> number = Identifier::OfNumber(value.raw())) return *number;
  if (const auto known = ids_.find(value.raw()); known != ids_.end()) return known->second;
  if (ids_.size() > kMostEntries) Forget();
  return ids_[text_->Copy(value.raw())] = Identify(value, dictionary_);
}

}  // namespace assay::chrome_json
