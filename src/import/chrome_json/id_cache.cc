#include "import/chrome_json/id_cache.h"

#include "import/chrome_json/event.h"

namespace assay::chrome_json {

// Where names hardly repeat, a larger cache would only be a second, slower dictionary.
void IdCache::Forget() {
  std::ranges::fill(recent_, Recent{});
  entries_.clear();
  ids_.clear();
  text_ = std::make_unique<Arena>();
}

LabelId IdCache::FindLabel(const JsonValue& name, const JsonValue& category) {
  constexpr size_t kPlacesForName = 16;
  if (entries_.size() > kMostEntries) Forget();
  if (recent_.size() < std::min(kPlacesForName * entries_.size(), kMostRecent)) {
    recent_.assign(4 * recent_.size(), {});
    recent_mask_ = recent_.size() - 1;
  }
  const Spellings key = {Spelling(name), Spelling(category)};
  auto known = entries_.find(key);
  if (known == entries_.end()) {
    const auto& [first, second] = key;
    char* const text = text_->Allocate<char>(first.size() + second.size() + kLiteralBytes).data();
    std::fill_n(std::ranges::copy(second, std::ranges::copy(first, text).out).out, kLiteralBytes, 0);
    const LabelId label =
        dictionary_.Intern(assay::Label{InternText(name, dictionary_), InternText(category, dictionary_)});
    known = entries_.emplace(Spellings({text, first.size()}, {text + first.size(), second.size()}), Entry{text, label})
                .first;
  }
  const auto [text, label] = known->second;
  Recent& recent = RecentFor(key);
  recent = {{}, text, static_cast<uint32_t>(key.first.size()), static_cast<uint32_t>(key.second.size()), label};
  std::copy_n(text, kLiteralBytes, recent.start.begin());
  return label;
}

Identifier IdCache::FindId(const JsonValue& value) {
  if (value.is_null()) return {};
  if (const std::optional<Identifier> number = Identifier::OfNumber(value.raw())) return *number;
  if (const auto known = ids_.find(value.raw()); known != ids_.end()) return known->second;
  if (ids_.size() > kMostEntries) Forget();
  return ids_[text_->Copy(value.raw())] = Identify(value, dictionary_);
}

}  // namespace assay::chrome_json
