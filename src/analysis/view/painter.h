#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "analysis/view/lane_index.h"
#include "analysis/view/layout.h"
#include "analysis/view/search.h"

namespace assay::view {

// Turns a viewport into marks. Thread-safe.
class Painter {
 public:
  Painter(const Layout& layout, const Workers& workers);

  // All but the losses. Throws Error if the viewport is empty, or names a lane that does not exist.
  Drawing Draw(const Viewport& viewport, const NameMatcher& matcher) const;
  size_t index_bytes() const { return index_bytes_; }

 private:
  struct Detail {
    std::once_flag is_started;
    std::atomic<bool> is_ready = false;
    LaneIndex index;
    double least = 0;
    double most = 0;
  };
  struct Job;

  void Index(uint32_t id) const;
  template <class Table>
  void DrawSpans(const Table& items, LaneId lane, Job& job, Drawing::Lane& drawn) const;
  void DrawCounter(LaneId lane, Job& job, Drawing::Lane& drawn) const;
  template <class Table>
  uint8_t HueOf(const Table& items, uint32_t row) const;

  const Layout& layout_;
  const Workers& workers_;
  std::vector<uint8_t> hues_;  // By StringId.
  mutable std::vector<Detail> details_;
  mutable std::atomic<size_t> index_bytes_ = 0;
};

}  // namespace assay::view
