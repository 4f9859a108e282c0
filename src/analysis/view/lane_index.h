#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/memory.h"

namespace assay::view {

// Levels of detail for the lanes of one track, at four bytes a row.
//
// At level k, time is cut into steps of 2^k, and a row is shown if none that starts in its step is heavier. Steps nest,
// so a row is shown at every level below some one, its reach. Rows are kept by lane, then by reach, then in order of
// time. Drawing is then one binary search for each reach, and touches only rows that it shows.
class LaneIndex {
 public:
  struct Found {
    int64_t start;
    uint32_t row;

    auto operator<=>(const Found&) const = default;
  };

  LaneIndex() = default;

  // `for_each(visit)` calls `visit(row, lane)`, for each lane in order of time. `weigh(row)` gives an array: a row is
  // shown if it is the heaviest by any of these. The later of equals wins.
  template <class ForEach, class StartOf, class Weigh>
  LaneIndex(size_t lanes, const ForEach& for_each, const StartOf& start_of, const Weigh& weigh) {
    constexpr size_t kWeights = std::tuple_size_v<decltype(weigh(0))>;
    std::vector<uint32_t> ends(lanes);
    uint32_t count = 0;
    for_each([&](size_t /*row*/, uint32_t lane) { ++ends[lane]; });
    for (uint32_t& end : ends) count += std::exchange(end, count);
    Column<uint32_t> by_lane(count);
    Column<uint8_t> reaches(count * kWeights);
    std::vector<std::vector<Rival>> rivals(lanes * kWeights);
    for_each([&](size_t row, uint32_t lane) {
      const uint32_t place = ends[lane]++;
      by_lane[place] = static_cast<uint32_t>(row);
      const auto weights = weigh(row);
      for (size_t by = 0; by < kWeights; ++by)
        Contest({start_of(row), weights[by], place}, rivals[lane * kWeights + by], &reaches[by * count]);
    });
    for (size_t index = count; index < reaches.size(); ++index)
      reaches[index % count] = std::max(reaches[index % count], reaches[index]);
    Arrange(by_lane, reaches.begin(), ends);
  }

  // Adds what is shown at `level` and starts from `from`, which is a whole step, up to `until`, in no order. Gives the
  // last such row before `from`.
  template <class StartOf>
  std::optional<Found> Collect(uint32_t lane, int level, int64_t from, int64_t until, const StartOf& start_of,
                               std::vector<Found>& found) const {
    std::optional<Found> before;
    for (uint32_t run = first_runs_[lane]; run < first_runs_[lane + 1] && runs_[run].reach > level; ++run) {
      const std::span<const uint32_t> rows(rows_.begin() + runs_[run].first, rows_.begin() + runs_[run + 1].first);
      auto at = std::ranges::partition_point(rows, [&](uint32_t row) { return start_of(row) < from; });
      if (at != rows.begin()) before = std::max<std::optional<Found>>(before, Found{start_of(at[-1]), at[-1]});
      for (; at != rows.end() && start_of(*at) <= until; ++at) found.push_back({start_of(*at), *at});
    }
    return before;
  }

  size_t bytes() const { return sizeof(uint32_t) * (rows_.size() + first_runs_.size()) + sizeof(Run) * runs_.size(); }

 private:
  static constexpr uint8_t kEveryLevel = 65;

  struct Rival {
    int64_t start;
    int64_t weight;
    uint32_t place;
  };
  struct Run {
    uint32_t first;
    uint8_t reach;
  };

  // A row is hidden from the level at which it shares a step with the nearest heavier one on either side. `rivals` are
  // the earlier rows that have met no heavier one since.
  static void Contest(const Rival& row, std::vector<Rival>& rivals, uint8_t* reaches) {
    const auto meeting = [&](const Rival& other) {
      return static_cast<uint8_t>(std::bit_width(static_cast<uint64_t>(row.start ^ other.start)));
    };
    for (; !rivals.empty() && rivals.back().weight <= row.weight; rivals.pop_back())
      reaches[rivals.back().place] = std::min(reaches[rivals.back().place], meeting(rivals.back()));
    reaches[row.place] = rivals.empty() ? kEveryLevel : meeting(rivals.back());
    rivals.push_back(row);
  }

  void Arrange(const Column<uint32_t>& by_lane, const uint8_t* reaches, std::span<const uint32_t> ends);

  Column<uint32_t> rows_;
  std::vector<Run> runs_;  // A lane's start with the greatest reach. One more ends the last.
  std::vector<uint32_t> first_runs_;
};

}  // namespace assay::view
