#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "analysis/critical_path/path_source.h"

namespace assay {

// Something at one moment of a thread that another thread had to reach first.
struct Dependency {
  int64_t from_ts;
  int64_t to_ts;  // No earlier.
  ThreadId from;
  ThreadId to;
  StringId reason;
  bool starts_work;      // It lets something start at that moment, rather than go on or end.
  bool leaves_new_work;  // Its cause is in something that starts just then, and so comes after what started that.
};

// Takes what one thread did, in order of time, and cuts it wherever a dependency leaves or arrives. A thread that
// showed no sign of life from before a cause until its effect was waiting for it, so that stretch is left out:
//
//     host    |--- op ---|...... sync ......|--- op ---|        host    |--- op ---|                 o--- op ---|
//                                          /                 =>                                      /
//     stream     |------- kernel -------|                        stream     |------- kernel -------|
class LaneWriter {
 public:
  struct Departure {
    int64_t ts;
    uint32_t edge;
    bool leaves_new_work;
  };

  // Without a graph, it only counts the nodes.
  LaneWriter(std::span<const Dependency> arrivals, std::span<const Departure> departures, WorkGraph* graph,
             size_t first_node, size_t first_edge)
      : arrivals_(arrivals),
        departures_(departures),
        graph_(graph),
        first_(first_node),
        node_(first_node),
        edge_(first_edge) {}

  // `ends_itself` unless the stretch only gives way to what starts next, as a parent slice or a sleep does.
  void Add(int64_t start, int64_t end, uint32_t subject, bool ends_itself);
  // Gives one past the last node.
  size_t Finish();

  static constexpr uint32_t kNoSubject = UINT32_MAX;

 private:
  int64_t NextMoment() const;
  bool IsAwaited(int64_t since, int64_t until, bool has_ended) const;
  void PassMoment(int64_t ts);
  void AddNode(int64_t start, int64_t end, uint32_t subject);

  std::span<const Dependency> arrivals_;  // Those that are left.
  std::span<const Departure> departures_;
  WorkGraph* graph_;
  size_t first_;
  size_t node_;
  size_t edge_;
  int64_t written_until_ = kUnknownTime;
};

// A source whose nodes lie on threads, one after another.
class LaneSource : public PathSource {
 public:
  const WorkGraph& graph() const final { return graph_; }
  LongestChains::Measure measure() const final { return LongestChains::Measure::kElapsed; }
  Subject Describe(NodeId node) const final;
  // The whole trace, or each slice whose name is selected.
  std::vector<PathWindow> Windows(const LongestChains& chains) const final;

 protected:
  explicit LaneSource(const PathScope& scope);

  // `dependency` is false for a row that gives none. Both are called twice, and from any thread.
  void Build(size_t rows, const std::function<bool(size_t row, Dependency& out)>& dependency,
             const std::function<void(ThreadId thread, LaneWriter& writer)>& write);
  virtual Subject DescribeSubject(uint32_t subject) const = 0;

 private:
  bool IsBystander(ThreadId thread) const;
  NodeId LastNode(ThreadId thread, int64_t end) const;
  NodeId LastNodeOfAny(std::span<const ThreadId> threads, int64_t end, StepBudget& budget) const;

  const PathScope& scope_;
  StringId whole_trace_;
  WorkGraph graph_;
  std::vector<size_t> first_nodes_;  // For each thread, and one more.
  std::vector<bool> is_linked_;      // By thread.
};

}  // namespace assay
