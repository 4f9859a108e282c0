#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string_view>
#include <tuple>

#include "base/child_index.h"
#include "model/trace.h"

namespace assay {

// Interns mappings, frames and stacks, so that equal stacks have one id however the input numbered them.
class StackBuilder {
 public:
  explicit StackBuilder(Trace& trace) : trace_(trace) {}

  MappingId InternMapping(StringId name);
  FrameId InternFrame(const Frame& frame);
  // `parent` is empty for a root.
  CallsiteId InternCallsite(CallsiteId parent, FrameId frame) {
    uint32_t& child = callsites_.At(parent ? parent.index + 1 : 0, frame.index);
    if (child == ChildIndex::kAbsent) child = AddCallsite(parent, frame).index;
    return {child};
  }

 private:
  CallsiteId AddCallsite(CallsiteId parent, FrameId frame);

  Trace& trace_;
  absl::flat_hash_map<StringId, MappingId> mappings_;
  absl::flat_hash_map<std::tuple<StringId, MappingId, bool, int64_t, bool>, FrameId> frames_;
  ChildIndex callsites_;
};

}  // namespace assay
