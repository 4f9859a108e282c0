#include "export/convert/edges.h"

#include <algorithm>

namespace assay::convert {

std::optional<Edge> EdgeCursor::Next() {
  const Slices& slices = trace_.slices;
  if (!running_.empty() && (rows_.first == timeline_end_ || running_.top().end <= slices.ts[rows_.first])) {
    const uint32_t row = running_.top().row;
    running_.pop();
    return Edge{row, true};
  }
  if (rows_.size() == 0) return std::nullopt;
  const auto row = static_cast<uint32_t>(rows_.first++);
  if (row == timeline_end_) timeline_end_ = trace_.TimelineOf(slices.track[row]).rows.last;
  if (slices.dur[row] > 0) running_.push({slices.end(row), row});
  return Edge{row, false};
}

std::span<const SliceStep> StepsOf(const Trace& trace, RowRange slices) {
  const auto from = [&](size_t row) {
    return std::ranges::lower_bound(trace.steps, SliceId::At(row), {}, &SliceStep::slice);
  };
  return {from(slices.first), from(slices.last)};
}

}  // namespace assay::convert
