#include "import/chrome_json/id_cache.h"

#include "import/chrome_json/event.h"

namespace assay::chrome_json {

// Where names hardly repeat, a larger cache would only be a second, slower dictionary.
void IdCache::Forget() {
  std::ranges::fill(recent_, &kNoEntry);
  entries_.clear();
  ids_.clear();
  text_ = std::make_unique<Arena>();
}

LabelId IdCache::FindLabel(const Spellings& key, const JsonValue& name, const JsonValue& category,
                           const Entry*& recent) {
  if (entries_.size() > kMostEntries) Forget();
  auto known = entries_.find(key);
  if (known == entries_.end()) {
    const auto& [first, second] = key;
    const std::span<char> bytes = text_->Allocate<char>(sizeof(Entry) + first.size() + second.size() + kLiteralBytes);
    const LabelId label =
        dictionary_.Intern(assay::Label{InternText(name, dictionary_), InternText(category, dictionary_)});
    const Entry* const entry =
        new (bytes.data()) Entry{static_cast<uint32_t>(first.size()), static_cast<uint32_t>(second.size()), label};
    char* const text = bytes.data() + sizeof(Entry);
    std::fill_n(std::ranges::copy(second, std::ranges::copy(first, text).out).out, kLiteralBytes, 0);
    known = entries_.emplace(Spellings({text, first.size()}, {text + first.size(), second.size()}), entry).first;
  }
  recent = known->second;
  return recent->label;
}

Identifier IdCache::FindId(const JsonValue& value) {
  if (value.is_null()) return {};
  if (const std::optional<Identifier> number = Identifier::OfNumber(value.raw())) return *number;
  if (const auto known = ids_.find(value.raw()); known != ids_.end()) return known->second;
  if (ids_.size() > kMostEntries) Forget();
  return ids_[text_->Copy(value.raw())] = Identify(value, dictionary_);
}

}  // namespace assay::chrome_json
