#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>

#include "base/memory.h"
#include "model/dictionary.h"

namespace assay::store {

// Interns for one thread. Most columns repeat a few texts, for which the dictionary's locks would be the main cost.
class TextIds {
 public:
  explicit TextIds(Dictionary& dictionary) : dictionary_(dictionary) {}

  StringId Of(std::string_view text) {
    if (const auto known = known_.find(text); known != known_.end()) return known->second;
    const StringId id = dictionary_.Intern(text);
    if (known_.size() < kMostKept) known_.emplace(kept_.Copy(text), id);
    return id;
  }

 private:
  static constexpr size_t kMostKept = 4096;

  Dictionary& dictionary_;
  Arena kept_;
  absl::flat_hash_map<std::string_view, StringId> known_;
};

}  // namespace assay::store
