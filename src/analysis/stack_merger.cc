#include "analysis/stack_merger.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/child_index.h"

namespace assay {
namespace {

using NodeId = CallTree::NodeId;

class Merger {
 public:
  Merger(const Selection& selection, const MergeOptions& options)
      : selection_(selection), trace_(selection.trace()), options_(options) {}

  CallTree Merge() && {
    if (selection_.uses_samples()) {
      MergeSamples();
    } else {
      for (const TimelineId timeline : selection_.timelines()) MergeSlices(timeline);
    }
    tree_.LinkChildren();
    return std::move(tree_);
  }

 private:
  NodeId AddNode(NodeId parent, std::string_view name) {
    tree_.nodes.push_back({.name = name, .parent = parent, .depth = tree_.nodes[parent].depth + 1});
    return static_cast<NodeId>(tree_.nodes.size() - 1);
  }

  NodeId Child(NodeId parent, StringId name) {
    if (trace_.dictionary[name].empty()) name = {};
    NodeId& child = children_.At(parent, name.index);
    if (child == ChildIndex::kAbsent) child = AddNode(parent, name ? trace_.dictionary[name] : "(unnamed)");
    return child;
  }

  NodeId Base(ProcessId process, ThreadId thread) {
    if (!options_.by_thread) return 0;
    NodeId& base = bases_[{process, thread}];
    if (base == 0) {
      const std::string where = process ? trace_.Describe(process) : "no process";
      base = AddNode(0, tree_.own_names.emplace_back(
                            fmt::format("{} ({})", thread ? trace_.Describe(thread) : "no thread", where)));
    }
    return base;
  }

  void MergeSlices(TimelineId id) {
    const Timeline& timeline = trace_.timelines[id.index];
    std::vector<NodeId> node_by_row(timeline.rows.size());
    selection_.ForEachInFocus(id, [&](const SliceTimes& times, bool is_root) {
      const NodeId parent = is_root ? Base(timeline.process, timeline.thread)
                                    : node_by_row[trace_.slices.parent[times.row].index - timeline.rows.first];
      const NodeId child = Child(parent, trace_.SliceName(times.row));
      node_by_row[times.row - timeline.rows.first] = child;
      CallTree::Node& node = tree_.nodes[child];
      node.own_count = ++node.count;
      node.open += trace_.slices.dur[times.row] == kOpenDuration ? 1 : 0;
      node.total += times.total();
      node.self += times.self;
      if (is_root) CountRoot(parent, times.total());
      if (is_root && parent != 0) CountRoot(0, times.total());
    });
  }

  void CountRoot(NodeId above, Int128 total) {
    tree_.nodes[above].total += total;
    ++tree_.nodes[above].count;
  }

  void MergeSamples() {
    tree_.event = selection_.CountsRows(options_.weight) ? "samples" : trace_.dictionary[selection_.event()];
    if (tree_.event.empty()) tree_.event = "samples";
    tree_.unit = selection_.Unit(options_.weight);
    tree_.is_summed = selection_.is_summed();
    if (!options_.by_thread) node_by_callsite_.assign(trace_.callsites.size(), ChildIndex::kAbsent);
    tree_.nodes.reserve(trace_.callsites.size() + 2);
    for (const Sample& sample : trace_.samples) {
      if (!selection_.Includes(sample) || selection_.IsVacant(sample)) continue;
      const std::optional<NodeId> leaf = NodeOf(sample);
      if (!leaf) continue;
      const int64_t weight = selection_.WeightOf(sample, options_.weight);
      tree_.nodes[*leaf].self += weight;
      tree_.negative += std::min<int64_t>(weight, 0);
      ++tree_.nodes[*leaf].own_count;
    }
    for (size_t index = tree_.nodes.size() - 1; index > 0; --index) {
      CallTree::Node& node = tree_.nodes[index];
      if (!options_.keeps_negative && node.self < 0) tree_.left_out += std::exchange(node.self, 0);
      tree_.nodes[node.parent].total += node.total += node.self;
      tree_.nodes[node.parent].count += node.count += node.own_count;
    }
  }

  NodeId& KnownNode(ThreadId thread, CallsiteId callsite) {
    return options_.by_thread ? node_by_stack_.try_emplace({thread, callsite}, ChildIndex::kAbsent).first->second
                              : node_by_callsite_[callsite.index];
  }

  // Nothing if no frame of the sample matches.
  std::optional<NodeId> NodeOf(const Sample& sample) {
    const ThreadId thread = options_.by_thread ? sample.thread : ThreadId{};
    const auto base = [&] { return Base(thread ? trace_.threads[thread.index].process : ProcessId{}, thread); };
    if (!sample.callsite) return selection_.Matches({}) ? std::optional(Child(base(), {})) : std::nullopt;

    NodeId node = 0;  // 0 while no frame has matched.
    for (CallsiteId at = sample.callsite; at; at = trace_.callsites[at.index].parent) {
      if (const NodeId known = KnownNode(thread, at); known != ChildIndex::kAbsent) {
        node = known;
        break;
      }
      unknown_.push_back(at);
    }
    for (; !unknown_.empty(); unknown_.pop_back()) {
      const Frame& frame = trace_.frames[trace_.callsites[unknown_.back().index].frame.index];
      const bool is_shown = options_.inlined_frames || !frame.is_inlined;
      if (is_shown && (node != 0 || selection_.Matches(frame.name)))
        node = Child(node != 0 ? node : base(), frame.name);
      KnownNode(thread, unknown_.back()) = node;
    }
    return node != 0 ? std::optional(node) : std::nullopt;
  }

  const Selection& selection_;
  const Trace& trace_;
  MergeOptions options_;
  CallTree tree_;
  ChildIndex children_;
  absl::flat_hash_map<std::pair<ProcessId, ThreadId>, NodeId> bases_;
  absl::flat_hash_map<std::pair<ThreadId, CallsiteId>, NodeId> node_by_stack_;
  std::vector<NodeId> node_by_callsite_;
  std::vector<CallsiteId> unknown_;
};

}  // namespace

CallTree MergeStacks(const Selection& selection, const MergeOptions& options) {
  return Merger(selection, options).Merge();
}

}  // namespace assay
