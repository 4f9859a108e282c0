#include "analysis/view/painter.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/view/items.h"
#include "assay/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace assay::view {
namespace {

constexpr uint64_t kPixelsForLabel = 20;
constexpr size_t kLongestLabel = 160;

// Digits count for nothing, so that "step 1" and "step 2" look alike.
uint8_t HueOfName(std::string_view name) {
  uint64_t hash = 0;
  for (const char letter : name.substr(0, kLongestLabel)) {
    if (!IsDigit(letter)) hash = hash * 131 + static_cast<uint8_t>(letter);
  }
  return static_cast<uint8_t>(HashBits(hash, 16) % Drawing::kHues);
}

// In the order of the values. What is not finite cannot be drawn, and is the lightest.
int64_t WeightOf(double value) {
  if (!std::isfinite(value)) return INT64_MIN;
  const auto bits = std::bit_cast<int64_t>(value);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

}  // namespace

struct Painter::Job {
  const NameMatcher& matcher;
  int level;
  int64_t from;  // A whole step.
  int64_t until;
  uint64_t shortest_labelled;
  std::vector<LaneIndex::Found> found;
};

Painter::Painter(const Layout& layout, const Workers& workers)
    : layout_(layout),
      workers_(workers),
      hues_(layout.trace().dictionary.string_count()),
      details_(layout.tracks().size()) {
  for (size_t index = 0; index < hues_.size(); ++index)
    hues_[index] = HueOfName(layout.trace().dictionary[StringId::At(index)]);
  for (const LaidTrack& track : layout.tracks()) index_bytes_ += sizeof(uint32_t) * track.rows.size();
  index_bytes_ += hues_.size() + details_.size() * (sizeof(Detail) + sizeof(LaidTrack));
}

void Painter::Index(uint32_t id) const {
  const LaidTrack& track = layout_.tracks()[id];
  Detail& detail = details_[id];
  const auto for_each = [&](const auto& visit) { layout_.ForEachItem(track, visit); };
  WithItems(layout_.trace(), track.kind, [&]<class Table>(const Table& items) {
    const auto weigh = [&](size_t row) {
      if constexpr (Table::kKind == TrackKind::kCounter) {
        return std::array<int64_t, 3>{WeightOf(items.ValueAt(row)), WeightOf(-items.ValueAt(row)), 0};
      } else {
        return std::array{
            static_cast<int64_t>(std::min<uint64_t>(Distance(items.Start(row), items.End(row)), INT64_MAX))};
      }
    };
    detail.index = LaneIndex(
        track.lanes, for_each, [&](size_t row) { return items.Start(row); }, weigh);
  });
  if (track.kind == TrackKind::kCounter) {
    for_each([&](size_t row, uint32_t /*lane*/) {
      const double value = layout_.trace().counters[row].value.AsDouble();
      if (!std::isfinite(value)) return;
      detail.least = std::min(detail.least, value);
      detail.most = std::max(detail.most, value);
    });
  }
  index_bytes_ += detail.index.bytes();
  detail.is_ready = true;
}

template <class Table>
uint8_t Painter::HueOf(const Table& items, uint32_t row) const {
  if constexpr (Table::kKind == TrackKind::kStates) {
    const std::string_view state = items.State(row);
    return state == "Running" ? 0 : state.starts_with('R') ? 1 : 2;
  } else if constexpr (Table::kKind == TrackKind::kCpu) {
    return static_cast<uint8_t>(items[row].thread.index % Drawing::kHues);  // Threads often differ only by a number.
  } else if constexpr (Table::kKind == TrackKind::kFrames) {
    return static_cast<uint8_t>(items[row].number % 2);
  } else {
    const StringId name = items.Name(row);
    return name ? hues_[name.index] : 0;
  }
}

template <class Table>
void Painter::DrawSpans(const Table& items, LaneId lane, Job& job, Drawing::Lane& drawn) const {
  const auto start_of = [&](uint32_t row) { return items.Start(row); };
  const auto before =
      details_[lane.track].index.Collect(lane.lane, job.level, job.from, job.until, start_of, job.found);
  if (before && items.End(before->row) > job.from) job.found.push_back(*before);
  drawn.marks.resize(job.found.size());
  // Nothing here waits for a branch on what it reads, so that the cache misses overlap.
  std::ranges::transform(job.found, drawn.marks.begin(), [&](LaneIndex::Found each) {
    return Drawing::Mark{each.start,
                         items.End(each.row),
                         each.row,
                         HueOf(items, each.row),
                         items.IsOpen(each.row),
                         job.matcher(items.Name(each.row))};
  });
  for (uint32_t index = 0; index < drawn.marks.size(); ++index) {
    const Drawing::Mark& mark = drawn.marks[index];
    if (Distance(mark.start, mark.end) < job.shortest_labelled) continue;
    const std::string label = LabelOf(items.trace, {Table::kKind, mark.row});
    drawn.labels.push_back(
        {index, Shorten(Printable(std::string_view(label).substr(0, 4 * kLongestLabel)), kLongestLabel)});
  }
}

void Painter::DrawCounter(LaneId lane, Job& job, Drawing::Lane& drawn) const {
  const CounterItems items = {{layout_.trace()}};
  const Detail& detail = details_[lane.track];
  const auto start_of = [&](uint32_t row) { return items.Start(row); };
  if (const auto before = detail.index.Collect(0, job.level, job.from, job.until, start_of, job.found))
    job.found.push_back(*before);
  std::ranges::sort(job.found);
  const int64_t end = items.trace.RecordedUntil(layout_.tracks()[lane.track].process);
  for (const auto& [start, row] : job.found) {
    if (!drawn.marks.empty()) drawn.marks.back().end = start;
    drawn.marks.push_back({start, std::max(start, end), row});
    drawn.values.push_back(items.ValueAt(row));
  }
  drawn.least = detail.least;
  drawn.most = detail.most;
}

Drawing Painter::Draw(const Viewport& viewport, const NameMatcher& matcher) const {
  if (viewport.until <= viewport.from || viewport.pixels == 0) throw Error("the viewport is empty");
  std::vector<uint32_t> unready;
  for (const auto& [track, lane] : viewport.lanes) {
    if (track >= details_.size() || lane >= layout_.tracks()[track].lanes)
      throw Error(fmt::format("there is no lane {} of track {}", lane, track));
    if (!details_[track].is_ready && (unready.empty() || unready.back() != track)) unready.push_back(track);
  }
  if (!unready.empty()) {
    workers_.ForEach(unready.size(), [&](size_t task, size_t /*worker*/) {
      std::call_once(details_[unready[task]].is_started, [&] { Index(unready[task]); });
    });
  }

  const uint64_t span = Distance(viewport.from, viewport.until);
  const int level = std::min(static_cast<int>(std::bit_width((span - 1) / viewport.pixels)), 63);
  const auto labelled = std::clamp<Int128>(Int128{span} * kPixelsForLabel / viewport.pixels, 1, UINT64_MAX);
  Job job = {matcher, level, viewport.from >> level << level, viewport.until, static_cast<uint64_t>(labelled)};
  Drawing drawing = {.step_ns = uint64_t{1} << level};
  for (const LaneId lane : viewport.lanes) {
    job.found.clear();
    Drawing::Lane& drawn = drawing.lanes.emplace_back();
    WithItems(layout_.trace(), layout_.tracks()[lane.track].kind, [&]<class Table>(const Table& items) {
      if constexpr (Table::kKind == TrackKind::kCounter) {
        DrawCounter(lane, job, drawn);
      } else {
        DrawSpans(items, lane, job, drawn);
      }
    });
  }
  return drawing;
}

}  // namespace assay::view
