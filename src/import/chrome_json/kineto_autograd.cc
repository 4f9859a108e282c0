#include <algorithm>
#include <vector>

#include "base/run_sort.h"
#include "import/chrome_json/kineto_flows.h"

namespace assay::chrome_json {
namespace {

// A start or an end of a slice: a sign of life.
struct Boundary {
  int64_t ts;
  SliceId slice;
};

struct AutogradThreads {
  const Timeline* caller = nullptr;  // Of the others, the one with the most operators.
  size_t caller_operators = 0;
  std::vector<std::vector<SliceId>> engines;  // The outermost slices of each.
};

void ClassifyForAutograd(const Trace& trace, const Timeline& timeline, AutogradThreads& threads) {
  const Dictionary& dictionary = trace.dictionary;
  std::vector<SliceId> roots;
  __int128_t backward_lead = 0;  // The time in backward nodes, less that in other roots.
  size_t operators = 0;
  for (size_t row = timeline.rows.first; row < timeline.rows.last; ++row) {
    const Label label = dictionary[trace.slices.label[row]];
    operators += KinetoCalls::IsOperator(dictionary[label.category]) ? 1 : 0;
    if (trace.slices.parent[row] || trace.slices.dur[row] <= 0) continue;
    roots.push_back(SliceId::At(row));
    const bool is_backward = dictionary[label.name].starts_with("autograd::engine::evaluate_function");
    backward_lead += is_backward ? trace.slices.dur[row] : -trace.slices.dur[row];
  }
  if (backward_lead > 0) {
    threads.engines.push_back(std::move(roots));
  } else if (operators > threads.caller_operators) {
    threads.caller = &timeline;
    threads.caller_operators = operators;
  }
}

std::vector<Boundary> BoundariesOf(const Slices& slices, RowRange rows) {
  std::vector<Boundary> boundaries;
  for (size_t row = rows.first; row < rows.last; ++row) {
    boundaries.push_back({slices.ts[row], SliceId::At(row)});
    if (slices.dur[row] > 0) boundaries.push_back({slices.end(row), SliceId::At(row)});
  }
  RunSort<Boundary>(boundaries, [](const Boundary& a, const Boundary& b) { return a.ts < b.ts; });
  return boundaries;
}

// The engine's work that starts within one silence of the caller is taken for what the caller waited for.
void LinkEngine(std::span<const SliceId> roots, std::span<const Boundary> caller, LabelId label, Trace& trace) {
  const Slices& slices = trace.slices;
  for (size_t first = 0, last = 0; first < roots.size(); first = ++last) {
    const int64_t start = slices.ts[roots[first].index];
    const auto resumed = std::ranges::upper_bound(caller, start, {}, &Boundary::ts);
    if (resumed == caller.end()) return;
    while (last + 1 < roots.size() && slices.ts[roots[last + 1].index] < resumed->ts) ++last;
    if (resumed != caller.begin())
      trace.implied_flows.push_back({resumed[-1].slice, roots[first], resumed[-1].ts, start, label});
    // The caller may be handed a node of its own while the engine goes on.
    const int64_t end = std::min(slices.end(roots[last].index), resumed->ts);
    trace.implied_flows.push_back({roots[last], resumed->slice, end, resumed->ts, label});
  }
}

}  // namespace

void AddAutogradFlows(LabelId label, Trace& trace) {
  std::vector<AutogradThreads> processes(trace.processes.size());
  for (const Timeline& timeline : trace.timelines) {
    if (timeline.thread) ClassifyForAutograd(trace, timeline, processes[timeline.process.index]);
  }
  for (const AutogradThreads& threads : processes) {
    if (threads.caller == nullptr || threads.engines.empty()) continue;
    const std::vector<Boundary> caller = BoundariesOf(trace.slices, threads.caller->rows);
    for (const std::vector<SliceId>& roots : threads.engines) LinkEngine(roots, caller, label, trace);
  }
}

}  // namespace assay::chrome_json
