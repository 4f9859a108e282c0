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
// A slice goes under the running slice that holds it most tightly, on whichever lane that is. If none holds it, it
// becomes a root on the first free lane. While only the first lane is in use, which is nearly always, that is a plain
// stack. Otherwise the tops of the lanes are kept in order of their ends, so that a step costs log(lanes).
class Nester {
 public:
  explicit Nester(TimelineRows& rows) : rows_(rows), slices_(rows.slices) {}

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

  // Goes on until only the first lane is in use again. Returns the next row, and the top of that lane.
  std::pair<size_t, SliceId> NestOnSeveralLanes(size_t row, SliceId first_top) {
    std::set<Top> tops = {{slices_.end(first_top.index), first_top, 0}};
    for (; row < rows_.range().last; ++row) {
      PopEnded(tops, slices_.ts[row]);
      const int64_t end = slices_.end(row);
      const bool crosses = !tops.empty() && tops.begin()->end < end;
      if (!crosses && tops.size() <= 1 && (tops.empty() || tops.begin()->lane == 0)) break;
      if (crosses) ReportCrossing(row, tops.begin()->slice);

      Top holder = {.lane = 0};
      if (const auto tightest = tops.lower_bound({.end = end, .slice = {}}); tightest != tops.end()) {
        holder = tops.extract(tightest).value();
      } else {
        holder.lane = TakeFreeLane();
      }
      Attach(row, holder.slice, holder.lane);
      tops.insert({end, SliceId::At(row), holder.lane});
    }
    if (tops.empty()) TakeFreeLane();  // The first lane goes back to the plain stack.
    return {row, tops.empty() ? SliceId{} : tops.begin()->slice};
  }

  void PopEnded(std::set<Top>& tops, int64_t now) {
    while (!tops.empty() && tops.begin()->end <= now) {
      const Top ended = tops.extract(tops.begin()).value();
      if (const SliceId parent = slices_.parent[ended.slice.index]) {
        tops.insert({slices_.end(parent.index), parent, ended.lane});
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
    if (parent) {
      int64_t& self = slices_.self_dur[parent.index];
      // Only under an open slice, in a trace longer than 292 years.
      if (__builtin_sub_overflow(self, closed_dur, &self)) self = -kEndOfTime;
    }

    if (slices_.dur[row] == kOpenDuration) {
      nesting_.open.push_back(SliceId::At(row));
      rows_.ledger.findings.Add(Code::kUnclosedSlice, rows_.PlaceOf(row),
                                [&] { return rows_.Describe(slices_.label[row]); });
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
  Nesting nesting_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free_lanes_;
};

}  // namespace

Nesting NestSlices(TimelineRows& rows) { return Nester(rows).Run(); }

}  // namespace assay
