#pragma once

#include <absl/container/flat_hash_map.h>
#include <xxhash.h>

#include <string_view>

#include "base/memory.h"

namespace assay::profiles {

// A profile repeats a few thousand texts millions of times, so each is parsed once.
template <class T>
class TextCache {
 public:
  template <class Parser>
  T Get(std::string_view text, const Parser& parse) {
    if (const auto known = values_.find(text); known != values_.end()) return known->second;
    return values_.emplace(texts_.Copy(text), parse()).first->second;
  }

 private:
  struct Hash {
    size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
  };

  Arena texts_;
  absl::flat_hash_map<std::string_view, T, Hash, std::equal_to<>> values_;
};

}  // namespace assay::profiles
