#include <absl/container/inlined_vector.h>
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

// A slice that is running on a lane, within those of the levels below.
struct LaneLevel {
  int64_t end = kEndOfTime;
  SliceId slice;
};

// As many empty levels lie under the first slice.
constexpr size_t kLevelsLookedAt = 4;

// Returns how many of the first `depth` slices are still running. That cannot be predicted, so those that have ended
// are counted rather than popped one by one.
size_t CountRunning(const LaneLevel* levels, size_t depth, int64_t now) {
  size_t ended = 0;
  do {
    const auto has_ended = [&](size_t index) -> size_t { return levels[depth + index].end <= now ? 1 : 0; };
    ended = std::min(depth, has_ended(0) + has_ended(1) + has_ended(2) + has_ended(3));
    depth -= ended;
  } while (ended == kLevelsLookedAt);
  return depth;
}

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
    for (size_t row = NestPlainSlices(rows_.range().first); row < rows_.range().last; row = NestPlainSlices(row)) {
      SliceId top = levels_[kLevelsLookedAt - 1 + depth_].slice;
      if (top && slices_.end(top.index) < slices_.end(row)) {
        std::tie(row, top) = NestOnSeveralLanes(row, top);
      } else {
        Attach(row, top, 0);
        top = SliceId::At(row++);
      }
      SetTop(top);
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

  // Does what Attach does, on the first lane. Returns the first row that is open, is at time 0, crosses, or is deeper
  // than there is room for, with the levels popped to its start.
  size_t NestPlainSlices(size_t row) {
    const int64_t* const starts = slices_.ts.begin();
    const int64_t* const durations = slices_.dur.begin();
    int64_t* const self = slices_.self_dur.begin();
    LaneLevel* const levels = levels_.data();
    const size_t room = levels_.size() - kLevelsLookedAt;
    const size_t first = row;
    size_t depth = depth_;
    int64_t latest_end = kUnknownTime;
    for (const size_t last = rows_.range().last; row < last; ++row) {
      const int64_t ts = starts[row];
      const int64_t dur = durations[row];
      depth = CountRunning(levels, depth, ts);
      LaneLevel* const top = &levels[kLevelsLookedAt - 1 + depth];
      if (dur == kOpenDuration || ts == 0 || top->end < ts + dur || depth == room) break;
      const SliceId parent = top->slice;
      if (parent) TakeFromSelf(self[parent.index], dur);
      self[row] = dur;
      slices_.parent[row] = parent;
      slices_.depth[row] = static_cast<uint32_t>(depth++);
      top[1] = {ts + dur, SliceId::At(row)};
      latest_end = std::max(latest_end, ts + dur);
    }
    depth_ = depth;
    std::fill(slices_.track.begin() + first, slices_.track.begin() + row, TrackId{rows_.id.index});
    if (row > first) nesting_.bounds.Include({starts[first], latest_end});
    return row;
  }

  // Makes the levels those of a slice and its ancestors. What is in place already costs nothing.
  void SetTop(SliceId top) {
    depth_ = top ? slices_.depth[top.index] + size_t{1} : 0;
    if (kLevelsLookedAt + depth_ >= levels_.size()) levels_.resize(2 * (kLevelsLookedAt + depth_));
    for (LaneLevel* level = &levels_[kLevelsLookedAt - 1 + depth_]; top && level->slice != top; --level) {
      *level = {slices_.end(top.index), top};
      top = slices_.parent[top.index];
    }
  }

  // It overflows only under an open slice, in a trace longer than 292 years.
  static void TakeFromSelf(int64_t& self, int64_t dur) {
    if (__builtin_sub_overflow(self, dur, &self)) self = -kEndOfTime;
  }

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

  void Attach(size_t row, SliceId parent, uint32_t lane) {
    const int64_t ts = slices_.ts[row];
    const int64_t closed_dur = std::max<int64_t>(slices_.dur[row], 0);
    slices_.parent[row] = parent;
    slices_.depth[row] = parent ? slices_.depth[parent.index] + 1 : 0;
    slices_.track[row] = {rows_.id.index + lane};
    slices_.self_dur[row] = closed_dur;
    if (parent) TakeFromSelf(slices_.self_dur[parent.index], closed_dur);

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
  absl::InlinedVector<LaneLevel, 16> levels_ = absl::InlinedVector<LaneLevel, 16>(16);  // Of the first lane.
  size_t depth_ = 0;
  std::set<Top> by_end_;
  std::set<Top, StartedLater> by_start_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free_lanes_;
};

}  // namespace

Nesting NestSlices(TimelineRows& rows, bool reports_findings) { return Nester(rows, reports_findings).Run(); }

}  // namespace assay
