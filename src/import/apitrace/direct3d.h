#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "import/apitrace/call.h"
#include "import/apitrace/caller.h"
#include "import/apitrace/state_cache.h"
#include "model/builders/draw_builder.h"

namespace assay::apitrace {

// Finds the draws, frames and markers of Direct3D 8 to 11. It follows no state.
class Direct3d {
 public:
  enum class Role : uint8_t {
    kForeign,
    kUnmodelled,
    kQuery,
    kDraw,
    kPresent,
    kBeginEvent,
    kEndEvent,
    kCreateDeferred,
    kFinishList,
    kExecuteList,
  };

  static Role RoleOf(std::string_view function);
  static CallEffect EffectOf(Role role);

  explicit Direct3d(DrawBuilder& builder) : builder_(builder) {}

  void Play(const Call& call, Role role, const Caller& caller);

 private:
  Draw Describe(const Call& call, const Caller& caller);
  void Submit(Draw draw, uint64_t device);
  void Execute(const Call& call, const Caller& caller);

  DrawBuilder& builder_;
  StateCache arguments_;
  RepeatBudget budget_;
  absl::flat_hash_map<ThreadId, MarkerPath> markers_;
  // By the address of the object.
  absl::flat_hash_map<uint64_t, ContextId> contexts_;
  absl::flat_hash_map<uint64_t, std::vector<Draw>> deferred_contexts_;
  absl::flat_hash_map<uint64_t, std::vector<Draw>> command_lists_;
};

}  // namespace assay::apitrace
