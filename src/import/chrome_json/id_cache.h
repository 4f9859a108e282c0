#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/memory.h"
#include "import/json/scanner.h"
#include "import/json/simd.h"
#include "model/dictionary.h"

namespace assay::chrome_json {

// One worker's view of the dictionary. It goes from text as the file spells it straight to an id, so a name that has
// been seen before is neither decoded nor looked up under the dictionary's lock. Values must lie in a PaddedText.
class IdCache {
 public:
  explicit IdCache(Dictionary& dictionary) : dictionary_(dictionary) {}

  LabelId Label(const JsonValue& name, const JsonValue& category) {
    const Spellings key = {Spelling(name), Spelling(category)};
    const size_t place = HashBits(Glance(key.first) + 3 * Glance(key.second), kRecentBits);
    const Entry& recent = entries_[recent_[place]];
    return recent.key == key ? recent.label : FindLabel(key, name, category, recent_[place]);
  }

  Identifier Id(const JsonValue& value);

  Dictionary& dictionary() { return dictionary_; }

 private:
  using Spellings = std::pair<std::string_view, std::string_view>;
  static constexpr int kRecentBits = 14;
  static constexpr size_t kMostEntries = 100'000;

  struct Entry {
    Spellings key;
    LabelId label;
  };

  // No value is spelled as a lone quote.
  static std::string_view Spelling(const JsonValue& value) { return value.is_null() ? "\"" : value.raw(); }

  // A hash of a few bytes only. Texts that it cannot tell apart just take turns in `recent_`.
  static uint64_t Glance(std::string_view text) {
    if (text.size() < 2) return text.size();
    if (text.size() < 8) return LoadWord(text.data()) << (64 - 8 * text.size()) >> 7;
    const size_t last = text.size() - 8;
    return std::rotl(LoadWord(text.data() + last), 23) + LoadWord(text.data() + last / 2) * 5 + last;
  }

  void Forget();
  LabelId FindLabel(const Spellings& key, const JsonValue& name, const JsonValue& category, uint32_t& recent);

  Dictionary& dictionary_;
  std::unique_ptr<Arena> text_ = std::make_unique<Arena>();
  std::vector<Entry> entries_ = {{.key = {"\"\"", "\"\""}}};  // The first matches nothing.
  std::vector<uint32_t> recent_ = std::vector<uint32_t>(size_t{1} << kRecentBits);
  absl::flat_hash_map<Spellings, uint32_t> entry_by_key_;
  absl::flat_hash_map<std::string_view, Identifier> ids_;
};

}  // namespace assay::chrome_json
