#include "analysis/view/lane_index.h"

namespace assay::view {

void LaneIndex::Arrange(const Column<uint32_t>& by_lane, const uint8_t* reaches, std::span<const uint32_t> ends) {
  rows_ = Column<uint32_t>(by_lane.size());
  uint32_t next = 0;
  for (const uint32_t end : ends) {
    const uint32_t first = next;
    std::array<uint32_t, kEveryLevel + 1> places{};
    for (uint32_t place = first; place < end; ++place) ++places[reaches[place]];
    first_runs_.push_back(static_cast<uint32_t>(runs_.size()));
    for (uint8_t reach = kEveryLevel + 1; reach-- > 0;) {
      if (places[reach] > 0) runs_.push_back({next, reach});
      next += std::exchange(places[reach], next);
    }
    for (uint32_t place = first; place < end; ++place) rows_[places[reaches[place]]++] = by_lane[place];
  }
  first_runs_.push_back(static_cast<uint32_t>(runs_.size()));
  runs_.push_back({next, 0});
}

}  // namespace assay::view
