#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <queue>
#include <set>
#include <utility>

#include "base/text.h"
#include "model/builders/timeline_rows.h"

namespace assay {
namespace {

// Sweeps a timeline's slices in order. A lane is a stack of running slices, linked through their parents.
//
// A slice goes under the running slice that started last, on whichever lane that is. If it outlasts that one, it goes
// under the lane's top that holds it most tightly, and if none holds it, it becomes a root on the first free lane.
// While only the first lane is in use, which is nearly always, that is a plain stack. Otherwise the tops of the lanes
// are kept in order, so that a step costs log(lanes).
class Nester {
 public:
  Nester(TimelineRows& rows, bool reports_findings)
      : rows_(rows), slices_(rows.slices), reports_findings_(reports_findings) {}

  Nesting Run() {
    const RowRange range = rows_.range();
    SliceId top;
    for (size_t row = range.first; row < range.last;) {
      const int64_t start = slices_.ts[row];
      while (top && slices_.end(top.index) <= start) top = slices_.parent[top.index];
      if (top && slices_.end(top.index) < slices_.end(row)) {
        std::tie(row, top) = NestOnSeveralLanes(row, top);
        continue;
      }
      Attach(row, top, 0);
      top = SliceId::At(row++);
    }
    return std::move(nesting_);
  }

 private:
  struct Top {
    int64_t end;
    SliceId slice;
    uint32_t lane;

    // Of two that end together, the one that started later is the tighter.
    bool operator<(const Top& other) const { return end != other.end ? end < other.end : slice > other.slice; }
  };

  struct StartedLater {
    bool operator()(const Top& a, const Top& b) const { return a.slice > b.slice; }
  };

  // Goes on until only the first lane is in use again. Returns the next row, and the top of that lane.
  std::pair<size_t, SliceId> NestOnSeveralLanes(size_t row, SliceId first_top) {
    Push(first_top, 0);
    for (; row < rows_.range().last; ++row) {
      PopEnded(slices_.ts[row]);
      const int64_t end = slices_.end(row);
      const bool crosses = !by_end_.empty() && by_end_.begin()->end < end;
      if (!crosses && by_end_.size() <= 1 && (by_end_.empty() || by_end_.begin()->lane == 0)) break;
      if (crosses && reports_findings_) ReportCrossing(row, by_end_.begin()->slice);
      const Top holder = TakeHolder(end);
      Attach(row, holder.slice, holder.lane);
      Push(SliceId::At(row), holder.lane);
    }
    // The first lane goes back to the plain stack.
    if (!by_end_.empty()) return {row, Take(*by_end_.begin()).slice};
    TakeFreeLane();
    return {row, {}};
  }

  Top TakeHolder(int64_t end) {
    if (!by_start_.empty() && by_start_.begin()->end >= end) return Take(*by_start_.begin());
    const auto tightest = by_end_.lower_bound({.end = end, .slice = {}});
    return tightest != by_end_.end() ? Take(*tightest) : Top{.lane = TakeFreeLane()};
  }

  void Push(SliceId slice, uint32_t lane) {
    const Top top = {slices_.end(slice.index), slice, lane};
    by_end_.insert(top);
    by_start_.insert(top);
  }

  Top Take(Top top) {
    by_end_.erase(top);
    by_start_.erase(top);
    return top;
  }

  void PopEnded(int64_t now) {
    while (!by_end_.empty() && by_end_.begin()->end <= now) {
      const Top ended = Take(*by_end_.begin());
      if (const SliceId parent = slices_.parent[ended.slice.index]) {
        Push(parent, ended.lane);
      } else {
        free_lanes_.push(ended.lane);
      }
    }
  }

  uint32_t TakeFreeLane() {
    if (free_lanes_.empty()) return nesting_.tracks++;
    const uint32_t lane = free_lanes_.top();
    free_lanes_.pop();
    return lane;
  }

  [[gnu::always_inline]] void Attach(size_t row, SliceId parent, uint32_t lane) {
    const int64_t ts = slices_.ts[row];
    const int64_t closed_dur = std::max<int64_t>(slices_.dur[row], 0);
    slices_.parent[row] = parent;
    slices_.depth[row] = parent ? slices_.depth[parent.index] + 1 : 0;
    slices_.track[row] = {rows_.id.index + lane};
    slices_.self_dur[row] = closed_dur;
    if (parent) {
      int64_t& self = slices_.self_dur[parent.index];
      // Only under an open slice, in a trace longer than 292 years.
      if (__builtin_sub_overflow(self, closed_dur, &self)) self = -kEndOfTime;
    }

    if (slices_.dur[row] == kOpenDuration) {
      nesting_.open.push_back(SliceId::At(row));
      if (reports_findings_) {
        rows_.ledger.findings.Add(Code::kUnclosedSlice, rows_.PlaceOf(row),
                                  [&] { return rows_.Describe(slices_.label[row]); });
      }
    }
    if (ts == 0 && slices_.dur[row] == 0) {
      nesting_.has_zeros = true;
    } else {
      nesting_.bounds.Include({ts, ts + closed_dur});
    }
  }

  // Async slices may overlap freely, and an open slice is reported as that.
  void ReportCrossing(size_t row, SliceId crossed) {
    if (rows_.timeline().kind != TimelineKind::kThread || slices_.dur[row] == kOpenDuration) return;
    rows_.ledger.findings.Add(Code::kCrossingSlices, rows_.PlaceOf(row), [&] {
      return fmt::format("{} outlasts {}", rows_.Describe(slices_.label[row]),
                         Excerpt(rows_.trace.dictionary[rows_.trace.SliceName(crossed.index)]));
    });
  }

  TimelineRows& rows_;
  Slices& slices_;
  bool reports_findings_;
  Nesting nesting_;
  std::set<Top> by_end_;
  std::set<Top, StartedLater> by_start_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free_lanes_;
};

}  // namespace

Nesting NestSlices(TimelineRows& rows, bool reports_findings) { return Nester(rows, reports_findings).Run(); }

}  // namespace assay
