#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/caveats.h"
#include "analysis/conservation.h"
#include "analysis/inverted_tree.h"
#include "analysis/name_totals.h"
#include "analysis/scope.h"
#include "analysis/stack_merger.h"
#include "base/units.h"

namespace assay {
namespace {

using NodeId = CallTree::NodeId;

constexpr size_t kMostInvertedNodes = 1'000'000;

struct Sums {
  Int128 roots = 0;
  Int128 selves = 0;
  uint64_t open = 0;
};

Sums SumNodes(const CallTree& tree) {
  Sums sums;
  for (const NodeId root : tree.Children(0)) sums.roots += tree.nodes[root].total;
  for (const CallTree::Node& node : tree.nodes) {
    sums.selves += node.self;
    sums.open += node.open;
  }
  return sums;
}

// Returns whether each timeline's accounts agree with each other, and all of them with the tree's.
bool CheckTimelines(const Selection& selection, const Sums& sums, Report& report) {
  const Trace& trace = selection.trace();
  Table table(
      "threads",
      {{"process"}, {"thread"}, {"root_total_ns"}, {"self_total_ns"}, {"union_ns"}, {"overlap_ns"}, {"reconciles"}});
  bool reconciles = true;
  Int128 unions = 0;
  Int128 overlap = 0;
  for (const TimelineAccount& account : AccountForTime(selection)) {
    reconciles = reconciles && account.Reconciles();
    unions += account.track_unions;
    const ThreadId thread = trace.timelines[account.timeline.index].thread;
    if (!thread) continue;
    overlap += account.Overlap();
    table.AddRow({trace.Describe(trace.threads[thread.index].process), trace.Describe(thread), account.root_total,
                  account.self_total, account.busy, account.Overlap(), account.Reconciles()});
  }
  report.tables.push_back(std::move(table));
  report.facts.AddCell("overlap_ns", overlap);
  if (overlap > 0) {
    report.caveats.push_back(
        {Caveat::Kind::kScope, fmt::format("counts {} more than once, where slices overlap on a thread without nesting",
                                           trace.FormatTime(overlap))});
  }
  return reconciles && unions == sums.roots;
}

// The report that trees and flame graphs share: totals, and the proof that they add up.
Report Account(const Selection& selection, const CallTree& tree, const Sums& sums) {
  Report report = StartReport(selection);
  const bool is_time = !selection.uses_samples();
  report.facts.AddCell("nodes", tree.nodes.size() - 1);
  report.facts.AddCell("root_total_ns", is_time ? Value(sums.roots) : Value());
  report.facts.AddCell("self_total_ns", is_time ? Value(sums.selves) : Value());
  if (!is_time) {
    report.facts.AddCell("root_total_weight", sums.roots);
    report.facts.AddCell("self_total_weight", sums.selves);
  }
  NoteOpenSlices(sums.open, report);
  const bool reconciles = (!is_time || CheckTimelines(selection, sums, report)) && sums.roots == sums.selves;

  const bool is_empty = tree.nodes.size() == 1;
  report.facts.AddCell("reconciles", is_empty ? Value() : Value(reconciles));
  const auto amount = [&](Int128 sum) {
    return is_time ? selection.trace().FormatTime(sum) : FormatWeight(sum, tree.unit);
  };
  if (is_empty) {
    MarkUnmeasurable(selection, report);
  } else if (reconciles) {
    report.overview.push_back({"Total", amount(sums.roots),
                               is_time ? "self times add up to it, and so do the unions of each track's slices"
                                       : "self weights add up to it"});
  } else {
    report.verdict = Verdict::kFail;
    report.caveats.push_back(
        {Caveat::Kind::kLoss, fmt::format("the tree does not add up: roots {}, selves {}; please report this",
                                          amount(sums.roots), amount(sums.selves))});
  }
  return report;
}

// Parents first, and heavier siblings first. `tree` is `whole`, or its inverse with `leaf_totals`.
Table OutlineTable(const CallTree& whole, const CallTree& tree, const std::vector<bool>& kept,
                   std::span<const Int128> leaf_totals, bool has_open) {
  const bool is_time = whole.event.empty();
  const Int128 magnitude = whole.nodes[0].total - 2 * whole.negative;
  const bool is_inverted = !leaf_totals.empty();
  const std::string_view unit = is_time ? std::string_view("nanoseconds") : whole.unit;
  Table table("rows", {{"id"},
                       {"parent_id"},
                       {"depth"},
                       {"name", is_inverted ? "Name, then its callers" : "Name", Style::kOutline},
                       WeightField(is_time ? "total_ns" : "total_weight", is_inverted ? "" : "Total", unit),
                       WeightField(is_time ? "self_ns" : "self_weight", "Self", unit),
                       {"share", "Share", Style::kShare},
                       {"count",
                        is_time           ? "Count"
                        : whole.is_summed ? ""
                                          : "Samples",
                        Style::kCount},
                       {"open", has_open ? "Open" : "", Style::kCount}});
  struct Pending {
    NodeId node;
    std::optional<size_t> parent_row;
  };
  std::vector<Pending> stack;
  const auto push_children = [&](NodeId parent, std::optional<size_t> row) {
    const auto first = std::ssize(stack);
    for (const NodeId child : tree.Children(parent)) {
      if (kept[child]) stack.push_back({child, row});
    }
    std::stable_sort(stack.begin() + first, stack.end(), [&](const Pending& a, const Pending& b) {
      return tree.nodes[a.node].total > tree.nodes[b.node].total;
    });
    std::reverse(stack.begin() + first, stack.end());
  };
  push_children(0, std::nullopt);
  for (size_t row = 0; !stack.empty(); ++row) {
    const auto [id, parent_row] = stack.back();
    stack.pop_back();
    const CallTree::Node& node = tree.nodes[id];
    table.AddRow({row, OrNull(parent_row), node.depth - 1, node.name, is_inverted ? leaf_totals[id] : node.total,
                  is_inverted ? node.total : node.self, Share(node.total, magnitude), node.count, node.open});
    push_children(id, row);
  }
  return table;
}

}  // namespace

Report Tree(const Trace& trace, const TreeOptions& options) {
  const Selection selection(trace, options.filter, options.weight);
  const CallTree tree = MergeStacks(selection, {options.weight, options.by_thread, options.inlined_frames});
  const Sums sums = SumNodes(tree);
  Report report = Account(selection, tree, sums);
  const bool has_open = sums.open > 0;

  Table rows;
  if (options.bottom_up) {
    const bool is_limited = options.limit > 0 && options.limit < kMostInvertedNodes;
    const InvertedTree inverted = Invert(tree, is_limited ? options.limit : kMostInvertedNodes);
    rows = OutlineTable(tree, inverted.tree, std::vector<bool>(inverted.tree.nodes.size(), true), inverted.leaf_totals,
                        has_open);
    if (!inverted.is_whole && rows.size() == options.limit) {
      rows.footer = fmt::format("the heaviest {}; --limit 0 shows all", Counted(rows.size(), "node"));
    } else if (!inverted.is_whole) {
      report.caveats.push_back(
          {Caveat::Kind::kScope,
           fmt::format("stops at the heaviest {}, the limit for a bottom-up tree", Counted(rows.size(), "node"))});
    }
  } else {
    const size_t nodes = tree.nodes.size() - 1;
    rows = OutlineTable(tree, tree, tree.Heaviest(options.limit > 0 ? options.limit : nodes), {}, has_open);
    if (rows.size() < nodes)
      rows.footer = fmt::format("the heaviest {} of {} nodes; --limit 0 shows all", rows.size(), FormatCount(nodes));
  }
  report.tables.insert(report.tables.begin(), std::move(rows));
  return report;
}

FoldedStacks Fold(const Trace& trace, const FlameOptions& options) {
  const Selection selection(trace, options.filter, options.weight);
  FoldedStacks folded = {.tree = MergeStacks(selection, {.weight = options.weight,
                                                         .by_thread = options.by_thread,
                                                         .inlined_frames = options.inlined_frames,
                                                         .keeps_negative = false})};
  folded.tree.is_in_ticks = trace.is_in_ticks;
  folded.report = Account(selection, folded.tree, SumNodes(folded.tree));
  if (folded.tree.left_out != 0) {
    folded.report.caveats.push_back(
        {Caveat::Kind::kScope, fmt::format("leaves out the negative stacks, {} in all, which have no width (see top)",
                                           FormatWeight(folded.tree.left_out, folded.tree.unit))});
  }
  if (!folded.report.verdict && folded.tree.nodes[0].total == 0) {
    MarkUnmeasurable("nothing that was selected takes any time", folded.report);
  }
  return folded;
}

}  // namespace assay
