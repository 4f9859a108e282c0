#include "server/timeline_routes.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "assay/error.h"
#include "base/text.h"
#include "server/report_json.h"

namespace assay::server {
namespace {

constexpr size_t kMostTracks = 20'000;
constexpr size_t kLongestTrackName = 200;
constexpr int64_t kMostPixels = 16'384;
constexpr size_t kMostLanes = 1000;
constexpr size_t kMostDetailRows = 5000;
constexpr double kUnitsInPixel = 8;
constexpr auto kKindNames =
    std::to_array<std::string_view>({"cpu", "frames", "states", "samples", "messages", "slices", "counter"});

std::string_view NameOf(TrackKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

Item ItemOf(const Request& request) {
  const auto* const kind = std::ranges::find(kKindNames, request.Text("kind"));
  if (kind == kKindNames.end()) throw Error(fmt::format("kind takes {}", fmt::join(kKindNames, ", ")));
  return {static_cast<TrackKind>(kind - kKindNames.begin()),
          static_cast<uint32_t>(request.Integer("row", {}, 0, UINT32_MAX))};
}

std::vector<uint32_t> NumbersIn(const std::string& list, char separator, std::string_view name) {
  std::vector<uint32_t> numbers;
  for (const auto& text : absl::StrSplit(list, separator, absl::SkipEmpty()))
    numbers.push_back(static_cast<uint32_t>(ParseWithin({text.data(), text.size()}, name, 0, UINT32_MAX)));
  return numbers;
}

// "TRACK.FIRST.COUNT", separated by commas.
std::vector<LaneId> LanesOf(const Request& request) {
  std::vector<LaneId> lanes;
  for (const auto& range : absl::StrSplit(request.Text("lanes"), ',', absl::SkipEmpty())) {
    const std::vector<uint32_t> numbers = NumbersIn(std::string(range), '.', "lanes");
    if (numbers.size() != 3) throw Error("lanes takes a list of TRACK.FIRST.COUNT");
    if (numbers[2] > kMostLanes - lanes.size()) throw Error(fmt::format("the limit is {} lanes", kMostLanes));
    for (uint32_t index = 0; index < numbers[2]; ++index) lanes.push_back({numbers[0], numbers[1] + index});
  }
  return lanes;
}

// Times as eighths of a pixel from the viewport's left. What runs on beyond it is cut a little outside.
class Scale {
 public:
  explicit Scale(const Viewport& viewport)
      : from_(viewport.from),
        width_(kUnitsInPixel * viewport.pixels),
        factor_(width_ / static_cast<double>(Int128{viewport.until} - viewport.from)) {}

  void AddSpan(int64_t start, int64_t end, Json& json) const { json.Add(At(start)).Add(At(end) - At(start)); }

 private:
  int32_t At(int64_t ts) const {
    constexpr double kMargin = 32 * kUnitsInPixel;
    const auto distance = [](uint64_t a, uint64_t b) { return static_cast<double>(b - a); };
    const double offset = ts >= from_ ? distance(from_, ts) : -distance(ts, from_);
    return static_cast<int32_t>(std::clamp(offset * factor_, -kMargin, width_ + kMargin));
  }

  int64_t from_;
  double width_;
  double factor_;
};

void AddLane(const Drawing::Lane& lane, const Scale& scale, Json& json) {
  json.List("marks", lane.marks, [&](const Drawing::Mark& mark) {
    scale.AddSpan(mark.start, mark.end, json);
    json.Add(mark.row).Add(mark.hue | (mark.is_open ? 16 : 0) | (mark.is_match ? 32 : 0) |
                           (mark.start == mark.end ? 64 : 0));
  });
  json.List("labels", lane.labels, [&](const Drawing::Label& label) { json.Add(label.mark).Add(label.text); });
  if (lane.values.empty()) return;
  json.List("values", lane.values, [&](double value) { json.Add(value); })
      .Add("least", lane.least)
      .Add("most", lane.most);
}

}  // namespace

void AddPlacement(const Placement& placement, Json& json) {
  json.Add("track", placement.lane.track).Add("lane", placement.lane.lane);
  json.Add("start", Time{placement.start}).Add("end", Time{placement.end});
}

Reply AnswerTracks(const View& view, const Request& request) {
  const Outline outline =
      view.Tracks(request.Text("filter"), kMostTracks, NumbersIn(request.Text("also"), ',', "also"));
  const auto shown = [](const std::string& name) { return Shorten(Printable(name), kLongestTrackName); };
  return {JsonObject([&](Json& json) {
    json.Add("unlisted", outline.matching - std::min(outline.matching, kMostTracks));
    json.Objects("tracks", outline.tracks, [&](const Outline::Track& track) {
      json.Add("id", track.id).Add("kind", NameOf(track.kind)).Add("name", shown(track.name));
      json.Add("group", track.group).Add("group_name", shown(track.group_name));
      json.Add("lanes", track.lanes).Add("items", track.items).Add("is_async", track.is_async);
    });
  })};
}

Reply AnswerViewport(const View& view, const Request& request) {
  const Viewport viewport = {request.Integer("from"), request.Integer("until"),
                             static_cast<uint32_t>(request.Integer("pixels", {}, 1, kMostPixels)), LanesOf(request),
                             request.Text("search")};
  const Drawing drawing = view.Draw(viewport);
  const Scale scale(viewport);
  return {JsonObject([&](Json& json) {
    json.Add("step_ns", static_cast<double>(drawing.step_ns));
    json.Objects("lanes", drawing.lanes, [&](const Drawing::Lane& lane) { AddLane(lane, scale, json); });
    json.Objects("losses", drawing.losses, [&](const Drawing::Losses& losses) {
      json.Add("track", losses.track);
      json.List("spans", losses.spans, [&](Drawing::Span span) { scale.AddSpan(span.start, span.end, json); });
    });
  })};
}

Reply AnswerOverview(const View& view, const Request& request) {
  const Overview overview =
      view.Survey(static_cast<uint32_t>(request.Integer("parts", {}, 1, kMostPixels)), request.Text("search"));
  return {JsonObject([&](Json& json) {
    json.List("counts", overview.counts, [&](uint32_t count) { json.Add(count); });
    json.Objects("losses", overview.losses,
                 [&](Drawing::Span span) { json.Add("start", Time{span.start}).Add("end", Time{span.end}); });
    json.Add("index_bytes", view.IndexBytes());
  })};
}

Reply AnswerItem(const View& view, const Request& request) {
  const Inspection inspection = view.Inspect(ItemOf(request), !request.Has("brief"));
  return {JsonObject([&](Json& json) {
    json.Add("name", Printable(inspection.name)).Add("is_open", inspection.is_open);
    AddPlacement(inspection.placement, json);
    json.Add("report", [&] { json.Object([&] { AddReport(inspection.report, json, kMostDetailRows); }); });
    json.List("arrows", inspection.arrows, [&](const Inspection::Arrow& arrow) {
      json.Array(std::array{arrow.from, arrow.to},
                 [&](const Placement& end) { json.Object([&] { AddPlacement(end, json); }); });
    });
  })};
}

Reply AnswerLocate(const View& view, const Request& request) {
  const std::optional<Item> slice = view.SliceWrittenAt(request.Integer("offset", {}, 0), request.Integer("ts"));
  return {JsonObject([&](Json& json) {
    if (slice) json.Add("row", slice->row);
  })};
}

Reply AnswerSearch(const View& view, const Request& request) {
  const Match match =
      view.Search({request.Text("text"), request.Has("row") ? std::optional(ItemOf(request)) : std::nullopt,
                   request.Integer("from", INT64_MIN), request.Has("backwards")});
  return {JsonObject([&](Json& json) {
    json.Add("count", match.count).Add("rank", match.rank);
    if (match.item) json.Add("kind", NameOf(match.item->kind)).Add("row", match.item->row);
  })};
}

}  // namespace assay::server
