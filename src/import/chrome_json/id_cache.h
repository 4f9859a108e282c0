#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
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

  [[gnu::always_inline]] LabelId Label(const JsonValue& name, const JsonValue& category) {
    const Spellings key = {Spelling(name), Spelling(category)};
    const Recent& recent = RecentFor(key);
    const bool is_known = recent.name_size == key.first.size() && recent.category_size == key.second.size() &&
                          IsSpelled(key.first, key.first.size() > kLiteralBytes ? recent.text : recent.start.data()) &&
                          (category.is_null() || IsSpelled(key.second, recent.text + key.first.size()));
    return is_known ? recent.label : FindLabel(name, category);
  }

  Identifier Id(const JsonValue& value) {
    if (value.size - 1 >= 16) return FindId(value);
    if (value.whole_digits == value.size && *value.data != '0') return {ParseManyDigits(value.data, value.size)};
    if (value.size > 8) return FindId(value);
    // No byte of a value is 0, so a short one's word stands for it.
    const uint64_t word = LoadWord(value.data) << (64 - 8 * value.size);
    if (value.needs_decoding || value.is_null()) return FindId(value);
    auto& [spelling, id] = recent_ids_[HashBits(word >> 7 ^ word >> 32, kRecentIdBits)];
    if (std::exchange(spelling, word) != word) id = FindId(value);
    return id;
  }

  Dictionary& dictionary() { return dictionary_; }

 private:
  using Spellings = std::pair<std::string_view, std::string_view>;
  static constexpr size_t kFewestRecent = 256;
  static constexpr size_t kMostRecent = 16384;
  static constexpr size_t kMostEntries = 100'000;

  static constexpr int kRecentIdBits = 10;

  struct Entry {
    const char* text;  // The two spellings, and then padding.
    LabelId label;
  };

  // Parsing pushes these out of the processor's caches, so all that a short name needs is on one line.
  struct alignas(64) Recent {
    std::array<char, kLiteralBytes> start;
    const char* text;
    uint32_t name_size = UINT32_MAX;
    uint32_t category_size;
    LabelId label;
  };

  // No value is spelled as a lone quote.
  static std::string_view Spelling(const JsonValue& value) {
    static constexpr std::array<char, kLiteralBytes> kNull = {'"'};
    return value.is_null() ? std::string_view(kNull.data(), 1) : value.raw();
  }

  // Most names are short, and calling memcmp would cost more than comparing them does.
  [[gnu::always_inline]] static bool IsSpelled(std::string_view text, const char* known) {
    if (text.size() > kLiteralBytes) return std::memcmp(text.data(), known, text.size()) == 0;
    return HaveSameStart(text.data(), known, text.size());
  }

  // A hash of a few bytes only. Texts that it cannot tell apart just take turns in `recent_`.
  [[gnu::always_inline]] static uint64_t Glance(std::string_view text) {
    if (text.size() < 2) return text.size();
    if (text.size() < 8) return LoadWord(text.data()) << (64 - 8 * text.size()) >> 7;
    const size_t last = text.size() - 8;
    return std::rotl(LoadWord(text.data() + last), 23) + LoadWord(text.data() + last / 2) * 5 + last;
  }

  [[gnu::always_inline]] Recent& RecentFor(const Spellings& key) {
    const auto& [name, category] = key;
    const uint64_t glance =
        Glance(name) + (category.size() << 8) + static_cast<uint8_t>(*(category.data() + category.size() / 2));
    return recent_[HashBits(glance, std::countr_zero(kMostRecent)) & recent_mask_];
  }

  void Forget();
  LabelId FindLabel(const JsonValue& name, const JsonValue& category);
  Identifier FindId(const JsonValue& value);

  Dictionary& dictionary_;
  std::unique_ptr<Arena> text_ = std::make_unique<Arena>();
  std::vector<Recent> recent_ = std::vector<Recent>(kFewestRecent);
  size_t recent_mask_ = kFewestRecent - 1;
  std::array<std::pair<uint64_t, Identifier>, size_t{1} << kRecentIdBits> recent_ids_{};
  absl::flat_hash_map<Spellings, Entry> entries_;
  absl::flat_hash_map<std::string_view, Identifier> ids_;
};

}  // namespace assay::chrome_json
