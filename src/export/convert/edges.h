#pragma once

#include <cstdint>
#include <optional>
#include <queue>
#include <span>
#include <tuple>
#include <vector>

#include "model/trace.h"

namespace assay::convert {

// The begin or the end of a slice. An empty slice has only a begin, and so has an open one.
struct Edge {
  uint32_t row;
  bool is_end;

  // The edge of `slice` that lies at `ts`.
  static Edge At(const Trace& trace, SliceId slice, int64_t ts) {
    return {slice.index, ts != trace.slices.ts[slice.index]};
  }

  uint64_t key() const { return uint64_t{row} * 2 + (is_end ? 1 : 0); }
  int64_t ts(const Trace& trace) const { return is_end ? trace.slices.end(row) : trace.slices.ts[row]; }
  TimelineId timeline(const Trace& trace) const { return trace.tracks[trace.slices.track[row].index].timeline; }

  // Orders edges as a reader meets them: by time, and then as EdgeCursor gave them.
  auto Turn(const Trace& trace) const { return std::tuple(ts(trace), timeline(trace), !is_end, is_end ? ~row : row); }
};

// Gives the edges of one timeline after another, each in order of time and such that every track nests.
class EdgeCursor {
 public:
  // `rows` are those of whole timelines.
  EdgeCursor(const Trace& trace, RowRange rows) : trace_(trace), rows_(rows), timeline_end_(rows.first) {}

  std::optional<Edge> Next();

 private:
  struct Running {
    int64_t end;
    uint32_t row;

    // On top is the first to end, and of those the innermost.
    bool operator<(const Running& other) const { return end != other.end ? end > other.end : row < other.row; }
  };

  const Trace& trace_;
  RowRange rows_;  // Not begun yet.
  size_t timeline_end_;
  std::priority_queue<Running> running_;
};

std::span<const SliceStep> StepsOf(const Trace& trace, RowRange slices);

}  // namespace assay::convert
