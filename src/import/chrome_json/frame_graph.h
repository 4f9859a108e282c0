#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "model/builders/trace_builder.h"

namespace assay::chrome_json {

// Frames that name their parents by the producer's ids, given in any order.
class FrameGraph {
 public:
  explicit FrameGraph(TraceBuilder& builder) : builder_(&builder) {}

  void AddFrame(Identifier id, FrameId frame, uint64_t origin);
  void SetParent(Identifier child, Identifier parent);

  // Makes every frame's stack. One whose callers are missing, or form a cycle, is reported and put under a frame that
  // says so, so that it does not pass for a root.
  void Resolve();

  // After Resolve. Reports an id that is no frame's, and gives no stack for it.
  CallsiteId StackOf(Identifier id, uint64_t origin);

 private:
  struct Node {
    Identifier id;
    FrameId frame;  // Empty while the node has only been mentioned.
    Identifier parent;
    uint64_t origin = 0;
    CallsiteId stack;
    bool is_ambiguous = false;
    bool is_visited = false;
  };

  Node& NodeFor(Identifier id);
  Node* FindFrame(Identifier id);
  CallsiteId BrokenStack(const Node& node, bool is_cycle);

  TraceBuilder* builder_;
  std::vector<Node> nodes_;
  absl::flat_hash_map<Identifier, size_t> index_;
};

}  // namespace assay::chrome_json
