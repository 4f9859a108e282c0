#include "analysis/critical_path/paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "assay/error.h"

namespace assay {

void StepBudget::Fail() {
  throw Error(
      fmt::format("the paths overlap, and take over {} steps more than {} times the trace, the limit; "
                  "narrow --name, or give --from and --until",
                  kFreeSteps, kPasses));
}

uint32_t& PathTotals::PositionOf(const TimeOnPath& time) {
  return positions_[2 * (time.name ? time.name.index + size_t{1} : 0) + (time.is_wait ? 1 : 0)];
}

void PathTotals::Add(const TimeOnPath& time) {
  uint32_t& position = PositionOf(time);
  if (position == 0) {
    totals_.push_back({time.name, time.is_wait});
    position = static_cast<uint32_t>(totals_.size());
  }
  totals_[position - 1].parts += time.parts;
  totals_[position - 1].total += time.total;
}

std::vector<TimeOnPath> PathTotals::Take() {
  for (const TimeOnPath& time : totals_) PositionOf(time) = 0;
  std::ranges::sort(totals_, {}, [&](const TimeOnPath& time) {
    return std::tuple(-time.total, names_[time.name], !time.name, time.is_wait);
  });
  return std::exchange(totals_, {});
}

PathWalker::PathWalker(const PathSource& source, const LongestChains& chains, PathNames& names)
    : source_(source),
      chains_(chains),
      untraced_(names.Add("idle or untraced")),
      budget_(source.graph()),
      totals_(names) {}

Path PathWalker::Walk(const PathWindow& window, size_t most_parts) {
  most_parts_ = most_parts;
  shortest_kept_ = -1;
  source_.measure() == LongestChains::Measure::kWork ? WalkWork(window) : WalkTime(window);
  Settle();
  KeepLongest();
  std::ranges::sort(kept_, std::greater(), &Numbered::number);
  path_.parts.reserve(kept_.size());
  for (const Numbered& each : kept_) path_.parts.push_back(each.part);
  kept_.clear();
  path_.names = totals_.Take();
  return std::exchange(path_, {});
}

void PathWalker::WalkWork(const PathWindow& window) {
  for (NodeId node = window.last; node; node = chains_.Before(node).from) {
    const WorkGraph::Node& times = source_.graph().nodes[node.index];
    if (const Subject subject = source_.Describe(node); subject.seq) Add(subject, times.start, times.end);
  }
}

// Every moment of the window goes to a node, or to the gap before one.
void PathWalker::WalkTime(const PathWindow& window) {
  int64_t now = window.end;
  const auto go_back = [&](int64_t until, const Subject& subject) {
    until = std::max(until, window.start);
    if (until < now) Add(subject, until, std::exchange(now, until));
  };
  Subject gap = {untraced_, true, window.last ? source_.Describe(window.last).thread : ThreadId{}};
  for (NodeId node = window.last; node && now > window.start; budget_.Spend()) {
    const WorkGraph::Node& times = source_.graph().nodes[node.index];
    const Subject subject = source_.Describe(node);
    go_back(times.end, gap);
    go_back(times.start, subject);
    const auto [before, reason] = chains_.Before(node);
    gap = {reason ? reason : untraced_, true, subject.thread};
    node = before;
  }
  go_back(window.start, gap);
}

inline void PathWalker::Add(const Subject& subject, int64_t start, int64_t end) {
  if (!pending_ || pending_->subject != subject) {
    Settle();
    pending_ = {subject};
  }
  pending_->start = start;
  pending_->duration += Int128{end} - start;
}

inline void PathWalker::Settle() {
  if (!pending_) return;
  const PathPart& part = *pending_;
  (part.subject.is_wait ? path_.wait : path_.work) += part.duration;
  totals_.Add({part.subject.name, part.subject.is_wait, 1, part.duration});
  if (most_parts_ > 0 && part.duration > shortest_kept_) {
    kept_.push_back({part, path_.part_count});
    if (kept_.size() / 2 >= most_parts_) KeepLongest();
  }
  ++path_.part_count;
  pending_.reset();
}

// Of equally long parts, those nearest to the end.
void PathWalker::KeepLongest() {
  if (kept_.size() <= most_parts_) return;
  const auto last = kept_.begin() + static_cast<ptrdiff_t>(most_parts_ - 1);
  std::ranges::nth_element(kept_, last, {},
                           [](const Numbered& each) { return std::pair(-each.part.duration, each.number); });
  shortest_kept_ = last->part.duration;
  kept_.resize(most_parts_);
}

}  // namespace assay
