#pragma once

#include <cstdint>
#include <vector>

#include "model/trace.h"

namespace assay {

// Finds the slices of one timeline at a series of moments that never go back, in constant time for each on average.
class SliceCursor {
 public:
  SliceCursor(const Slices& slices, RowRange rows) : slices_(&slices), rows_(rows), started_(rows.first) {}

  // The innermost slice with start <= ts < end.
  SliceId Running(int64_t ts) {
    for (; started_ < rows_.last && slices_->ts[started_] <= ts; ++started_) {
      if (started_ == rows_.first || slices_->ts[started_] != slices_->ts[started_ - 1]) latest_start_ = started_;
      if (slices_->end(started_) > ts) running_.push_back(SliceId::At(started_));
    }
    while (!running_.empty() && slices_->end(running_.back().index) <= ts) running_.pop_back();
    return running_.empty() ? SliceId{} : running_.back();
  }

  // As Running, but an empty slice holds its own start.
  SliceId Enclosing(int64_t ts) {
    const SliceId running = Running(ts);
    return StartsAt(ts) ? SliceId::At(started_ - 1) : running;
  }

  // The outermost slice that starts at `ts` or soonest after it.
  SliceId Next(int64_t ts) {
    Running(ts);
    if (StartsAt(ts)) return SliceId::At(latest_start_);
    return started_ < rows_.last ? SliceId::At(started_) : SliceId{};
  }

 private:
  bool StartsAt(int64_t ts) const { return started_ > rows_.first && slices_->ts[started_ - 1] == ts; }

  const Slices* slices_;
  RowRange rows_;
  size_t started_;           // One past the last row that has started.
  size_t latest_start_ = 0;  // The first row that starts when that one does.
  std::vector<SliceId> running_;
};

}  // namespace assay
