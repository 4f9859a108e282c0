#include "analysis/critical_path/lanes.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/row_groups.h"
#include "base/run_sort.h"

namespace assay {

inline int64_t LaneWriter::NextMoment() const {
  return std::min(arrivals_.empty() ? kEndOfTime : arrivals_.front().to_ts,
                  departures_.empty() ? kEndOfTime : departures_.front().ts);
}

// What only lets the next work start says nothing about work that has ended by then.
inline bool LaneWriter::IsAwaited(int64_t since, int64_t until, bool has_ended) const {
  for (const Dependency& arrival : arrivals_) {
    if (arrival.to_ts != until || (arrival.starts_work && has_ended)) return false;
    if (arrival.from_ts > since) return true;
  }
  return false;
}

inline void LaneWriter::AddNode(int64_t start, int64_t end, uint32_t subject) {
  if (graph_ != nullptr) graph_->nodes[node_] = WorkGraph::MakeNode(start, end, subject, edge_, node_ > first_);
  ++node_;
  written_until_ = end;
}

// Arrivals get a node that takes no time, as do departures unless a node ends just then. What leaves earlier work
// goes before what starts the next, which is then left for another call.
void LaneWriter::PassMoment(int64_t ts) {
  const bool stops_at_start =
      !departures_.empty() && departures_.front().ts == ts && !departures_.front().leaves_new_work;
  const auto arrives = [&] {
    return !arrivals_.empty() && arrivals_.front().to_ts == ts && !(stops_at_start && arrivals_.front().starts_work);
  };
  const auto departs = [&] {
    return !departures_.empty() && departures_.front().ts == ts &&
           !(stops_at_start && departures_.front().leaves_new_work);
  };
  if (arrives() || written_until_ != ts) AddNode(ts, ts, kNoSubject);
  for (; arrives(); arrivals_ = arrivals_.subspan(1), ++edge_) {
    if (graph_ != nullptr) graph_->edges[edge_].reason = arrivals_.front().reason;
  }
  for (; departs(); departures_ = departures_.subspan(1)) {
    if (graph_ != nullptr) graph_->edges[departures_.front().edge].from = NodeId::At(node_ - 1);
  }
}

void LaneWriter::Add(int64_t start, int64_t end, uint32_t subject, bool ends_itself) {
  while (start < end) {
    const int64_t moment = NextMoment();
    if (moment <= start) {
      PassMoment(moment);
      continue;
    }
    const int64_t until = std::min(moment, end);
    if (!IsAwaited(start, until, ends_itself && until == end)) AddNode(start, until, subject);
    start = until;
  }
}

size_t LaneWriter::Finish() {
  while (!arrivals_.empty() || !departures_.empty()) PassMoment(NextMoment());
  return node_;
}

LaneSource::LaneSource(const PathScope& scope) : scope_(scope), whole_trace_(scope.names.Add("whole trace")) {}

void LaneSource::Build(size_t rows, const std::function<bool(size_t, Dependency&)>& dependency,
                       const std::function<void(ThreadId, LaneWriter&)>& write) {
  constexpr size_t kRowsPerTask = 65536;
  const Workers& workers = scope_.workers;
  const size_t threads = scope_.trace.threads.size();
  WorkGraph::CheckSize(0, rows);
  Column<ThreadId> targets(rows);
  workers.ForEachRange(rows, kRowsPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
    Dependency found{};
    for (size_t row = first; row < last; ++row) targets[row] = dependency(row, found) ? found.to : ThreadId{};
  });

  // An edge has the place of its arrival.
  const RowGroups by_target(rows, threads, [&](size_t row) { return targets[row].index; });
  Column<Dependency> arrivals(by_target.size());
  const auto arrivals_of = [&](size_t thread) {
    return std::span(arrivals.begin() + by_target.RowsBefore(thread), by_target[thread].size());
  };
  workers.ForEach(threads, [&](size_t thread, size_t /*worker*/) {
    auto next = arrivals_of(thread).begin();
    for (const uint32_t row : by_target[thread]) dependency(row, *next++);
    RunSort(arrivals_of(thread), [](const Dependency& a, const Dependency& b) {
      return std::tie(a.to_ts, a.starts_work) < std::tie(b.to_ts, b.starts_work);
    });
  });

  const RowGroups by_source(arrivals.size(), threads, [&](size_t edge) { return arrivals[edge].from.index; });
  Column<LaneWriter::Departure> departures(by_source.size());
  const auto departures_of = [&](size_t thread) {
    return std::span(departures.begin() + by_source.RowsBefore(thread), by_source[thread].size());
  };
  const auto write_lane = [&](size_t thread, WorkGraph* graph, size_t first_node) {
    LaneWriter writer(arrivals_of(thread), departures_of(thread), graph, first_node, by_target.RowsBefore(thread));
    write(ThreadId::At(thread), writer);
    return writer.Finish();
  };
  first_nodes_.resize(threads + 1);
  workers.ForEach(threads, [&](size_t thread, size_t /*worker*/) {
    auto next = departures_of(thread).begin();
    for (const uint32_t edge : by_source[thread])
      *next++ = {arrivals[edge].from_ts, edge, arrivals[edge].leaves_new_work};
    RunSort(departures_of(thread), [](const auto& a, const auto& b) {
      return std::tie(a.ts, a.leaves_new_work) < std::tie(b.ts, b.leaves_new_work);
    });
    first_nodes_[thread + 1] = write_lane(thread, nullptr, 0);
  });

  for (size_t thread = 0; thread < threads; ++thread)
    is_linked_.push_back(!by_target[thread].empty() || !by_source[thread].empty());
  std::inclusive_scan(first_nodes_.begin(), first_nodes_.end(), first_nodes_.begin());
  WorkGraph::CheckSize(first_nodes_.back(), arrivals.size());
  graph_ = {Column<WorkGraph::Node>(first_nodes_.back()), Column<WorkGraph::Edge>(arrivals.size())};
  workers.ForEach(threads,
                  [&](size_t thread, size_t /*worker*/) { write_lane(thread, &graph_, first_nodes_[thread]); });
}

Subject LaneSource::Describe(NodeId node) const {
  if (const uint32_t subject = graph_.nodes[node.index].subject; subject != LaneWriter::kNoSubject)
    return DescribeSubject(subject);
  const auto after = std::ranges::upper_bound(first_nodes_, size_t{node.index});
  return {.is_wait = true, .thread = ThreadId::At(after - first_nodes_.begin() - 1)};
}

// A watchdog or a poller, which depends on nothing and is nearly always idle, is often the last to run.
bool LaneSource::IsBystander(ThreadId thread) const {
  if (is_linked_[thread.index]) return false;
  Int128 busy = 0;
  for (size_t index = first_nodes_[thread.index]; index < first_nodes_[thread.index + 1]; ++index) {
    const WorkGraph::Node& node = graph_.nodes[index];
    if (!DescribeSubject(node.subject).is_wait) busy += Int128{node.end} - node.start;
  }
  return 100 * busy < Int128{scope_.trace.bounds.end} - scope_.trace.bounds.start;
}

// What arrives just at the end counts, and what starts then does not.
NodeId LaneSource::LastNode(ThreadId thread, int64_t end) const {
  const WorkGraph::Node* const first = graph_.nodes.begin() + first_nodes_[thread.index];
  const WorkGraph::Node* const after =
      std::partition_point(first, graph_.nodes.begin() + first_nodes_[thread.index + 1],
                           [&](const WorkGraph::Node& node) { return node.start < end || node.end == end; });
  return after == first ? NodeId{} : NodeId::At(after - graph_.nodes.begin() - 1);
}

// On the thread that worked last, and of several that were still working, on the one that started last.
NodeId LaneSource::LastNodeOfAny(std::span<const ThreadId> threads, int64_t end, StepBudget& budget) const {
  NodeId best;
  std::pair<int64_t, int64_t> latest = {kUnknownTime, kUnknownTime};
  for (const ThreadId thread : threads) {
    budget.Spend();
    const NodeId last = LastNode(thread, end);
    if (!last) continue;
    std::pair<int64_t, int64_t> worked = {kUnknownTime + 1, kUnknownTime};
    for (size_t index = last.index + size_t{1}; index-- > first_nodes_[thread.index]; budget.Spend()) {
      const WorkGraph::Node& node = graph_.nodes[index];
      const bool is_awaited = node.start == node.end && graph_.EdgesOf(index).size() > 0;
      if (!is_awaited && (node.subject == LaneWriter::kNoSubject || DescribeSubject(node.subject).is_wait)) continue;
      worked = {std::min(node.end, end), node.start};
      break;
    }
    if (worked <= latest) continue;
    best = last;
    latest = worked;
  }
  return best;
}

std::vector<PathWindow> LaneSource::Windows(const LongestChains& /*chains*/) const {
  const Trace& trace = scope_.trace;
  const Selection& selection = scope_.selection;
  std::vector<ThreadId> all;
  std::vector<ThreadId> bystanders;
  for (uint32_t index = 0; index < trace.threads.size(); ++index) {
    if (!selection.Includes(ThreadId{index}) || first_nodes_[index] == first_nodes_[index + 1]) continue;
    (IsBystander({index}) ? bystanders : all).push_back({index});
  }
  if (all.empty()) all = std::move(bystanders);
  std::vector<std::vector<ThreadId>> by_process(trace.processes.size());
  for (const ThreadId thread : all) by_process[trace.threads[thread.index].process.index].push_back(thread);
  StepBudget budget(graph_);
  if (!selection.has_names()) {
    const TimeBounds window = selection.window();
    const NodeId last = window.start < window.end ? LastNodeOfAny(all, window.end, budget) : NodeId{};
    return last ? std::vector<PathWindow>{{whole_trace_, window.start, window.end, last}} : std::vector<PathWindow>();
  }

  std::vector<PathWindow> windows;
  for (const TimelineId id : selection.timelines()) {
    const Timeline& timeline = trace.timelines[id.index];
    const bool has_own_threads = timeline.process && !by_process[timeline.process.index].empty();
    const std::span<const ThreadId> candidates = has_own_threads ? by_process[timeline.process.index] : all;
    selection.ForEachSlice(id, [&](const SliceTimes& times) {
      const StringId name = trace.SliceName(times.row);
      if (!selection.Matches(name) || times.start == times.end || trace.IsOverlay(times.row)) return;
      const NodeId last =
          timeline.thread ? LastNode(timeline.thread, times.end) : LastNodeOfAny(candidates, times.end, budget);
      windows.push_back({name, times.start, times.end, last, SliceId::At(times.row)});
    });
  }
  RunSort<PathWindow>(windows, [](const PathWindow& a, const PathWindow& b) { return a.start < b.start; });
  return windows;
}

}  // namespace assay
