#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <span>
#include <string_view>

#include "base/digest.h"
#include "model/builders/draw_builder.h"

namespace assay::apitrace {

// Of the bytes of items that have no padding.
template <class Item>
Digest DigestOfItems(std::span<const Item> items) {
  return Digest::Of(std::string_view(reinterpret_cast<const char*>(items.data()), items.size_bytes()));
}

// Makes states of one kind from scratch, and spares writing out one that it has made before.
class StateCache {
 public:
  template <class Filler>
  StateId Make(DrawBuilder& builder, const Filler& fill) {
    // Clearing takes time for every key that the table has ever had.
    constexpr size_t kUsesPerTable = 256;
    if (++uses_ % kUsesPerTable == 0) table_ = {};
    table_.Clear();
    fill(table_);
    return table_.Commit(builder);
  }

  // `inputs` must stand for all that `fill` reads.
  template <class Filler>
  StateId Get(DrawBuilder& builder, Digest inputs, const Filler& fill) {
    constexpr size_t kMostRemembered = size_t{1} << 15;
    if (const auto found = known_.find(inputs); found != known_.end()) return found->second;
    if (known_.size() == kMostRemembered) known_.clear();
    const StateId state = Make(builder, fill);
    known_.emplace(inputs, state);
    return state;
  }

 private:
  StateTable table_;
  size_t uses_ = 0;
  absl::flat_hash_map<Digest, StateId> known_;
};

}  // namespace assay::apitrace
