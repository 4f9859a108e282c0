#include "import/chrome_json/frame_graph.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::chrome_json {

FrameGraph::Node& FrameGraph::NodeFor(Identifier id) {
  const auto [entry, added] = index_.try_emplace(id, nodes_.size());
  if (added) nodes_.push_back({.id = id});
  return nodes_[entry->second];
}

FrameGraph::Node* FrameGraph::FindFrame(Identifier id) {
  const auto entry = index_.find(id);
  return entry != index_.end() && nodes_[entry->second].frame ? &nodes_[entry->second] : nullptr;
}

void FrameGraph::AddFrame(Identifier id, FrameId frame, uint64_t origin) {
  Node& node = NodeFor(id);
  if (node.frame && node.frame != frame) node.is_ambiguous = true;
  node.frame = frame;
  node.origin = origin;
}

void FrameGraph::SetParent(Identifier child, Identifier parent) {
  if (parent) NodeFor(child).parent = parent;
}

void FrameGraph::Resolve() {
  std::vector<Node*> chain;  // From a frame towards its root, as far as stacks are not made yet.
  for (Node& start : nodes_) {
    if (start.is_ambiguous) {
      builder_->trace().ledger.findings.Add(Code::kBadStack, {.offset = start.origin}, [&] {
        return fmt::format("two frames have the id {}; the last is used",
                           Excerpt(builder_->trace().dictionary[start.id]));
      });
    }
    Node* node = start.frame ? &start : nullptr;
    for (; node != nullptr && !node->is_visited; node = FindFrame(node->parent)) {
      node->is_visited = true;
      chain.push_back(node);
    }
    if (chain.empty()) continue;

    CallsiteId stack = node != nullptr ? node->stack : CallsiteId{};
    if (!stack && chain.back()->parent) stack = BrokenStack(*chain.back(), node != nullptr);
    for (; !chain.empty(); chain.pop_back()) {
      stack = chain.back()->stack = builder_->stacks().InternCallsite(stack, chain.back()->frame);
    }
  }
}

CallsiteId FrameGraph::BrokenStack(const Node& node, bool is_cycle) {
  Trace& trace = builder_->trace();
  trace.ledger.findings.Add(Code::kBadStack, {.offset = node.origin}, [&] {
    return fmt::format("frame {} has the parent {}, which {}", Excerpt(trace.dictionary[node.id]),
                       Excerpt(trace.dictionary[node.parent]), is_cycle ? "it calls itself" : "does not exist");
  });
  const FrameId frame = builder_->stacks().InternFrame({.name = trace.dictionary.Intern("(missing frames)")});
  return builder_->stacks().InternCallsite({}, frame);
}

CallsiteId FrameGraph::StackOf(Identifier id, uint64_t origin) {
  if (const Node* node = FindFrame(id)) return node->stack;
  Trace& trace = builder_->trace();
  trace.ledger.findings.Add(Code::kBadStack, {.offset = origin}, [&] {
    return fmt::format("a sample has the frame {}, which does not exist", Excerpt(trace.dictionary[id]));
  });
  return {};
}

}  // namespace assay::chrome_json
