#pragma once

#include <absl/container/flat_hash_map.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <string_view>
#include <utility>

#include "base/memory.h"
#include "import/chrome_json/event.h"
#include "model/dictionary.h"

namespace assay::chrome_json {

// One worker's view of the dictionary. It goes from text as the file spells it straight to an id, so a name that has
// been seen before is neither decoded nor looked up under the dictionary's lock.
class IdCache {
 public:
  explicit IdCache(Dictionary& dictionary) : dictionary_(dictionary) {}

  LabelId Label(const JsonValue& name, const JsonValue& category) {
    const Spellings key = {Spelling(name), Spelling(category)};
    if (const auto known = labels_.find(key); known != labels_.end()) return known->second;
    const assay::Label label = {InternText(name, dictionary_), InternText(category, dictionary_)};
    return labels_[{text_.Copy(key.first), text_.Copy(key.second)}] = dictionary_.Intern(label);
  }

  Identifier Id(const JsonValue& value) {
    if (value.is_null()) return {};
    if (const std::optional<Identifier> number = Identifier::OfNumber(value.raw())) return *number;
    if (const auto known = ids_.find(value.raw()); known != ids_.end()) return known->second;
    return ids_[text_.Copy(value.raw())] = Identify(value, dictionary_);
  }

  Dictionary& dictionary() { return dictionary_; }

 private:
  using Spellings = std::pair<std::string_view, std::string_view>;

  struct Hash {
    size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
    size_t operator()(const Spellings& texts) const { return (*this)(texts.first) + 3 * (*this)(texts.second); }
  };

  // No value is spelled as a lone quote.
  static std::string_view Spelling(const JsonValue& value) { return value.is_null() ? "\"" : value.raw(); }

  Dictionary& dictionary_;
  Arena text_;
  absl::flat_hash_map<Spellings, LabelId, Hash, std::equal_to<>> labels_;
  absl::flat_hash_map<std::string_view, Identifier, Hash, std::equal_to<>> ids_;
};

}  // namespace assay::chrome_json
