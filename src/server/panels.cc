#include "server/panels.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/units.h"
#include "server/report_json.h"
#include "server/timeline_routes.h"

namespace assay::server {
namespace {

constexpr size_t kPanelRows = 200;
constexpr size_t kTreeNodes = 5000;
constexpr size_t kPathParts = 2000;
constexpr size_t kMostLit = 10'000;

struct Question {
  const Subject& subject;
  const Session& session;
  const Request& request;
  Filter filter;
};

Filter FilterOf(const Request& request) {
  const auto moment = [&](const std::string& name) {
    return request.Has(name) ? std::optional(Moment::Parse(request.Text(name))) : std::nullopt;
  };
  return {.from = moment("from"),
          .until = moment("until"),
          .processes = request.Texts("process"),
          .threads = request.Texts("thread"),
          .names = request.Texts("name"),
          .tracks = request.Has("async") ? Tracks::kAsync : Tracks::kAuto,
          .samples = request.Has("samples"),
          .event = request.Has("event") ? std::optional(request.Text("event")) : std::nullopt};
}

Report AskTop(const Question& asked) {
  const auto order = static_cast<TopOrder>(asked.request.Integer("order", 0, 0, static_cast<int>(TopOrder::kName)));
  return asked.session.Top(
      {asked.filter, order, Weight::kPeriod, kPanelRows, asked.subject.holds.counts_inlined_frames});
}

Report AskTree(const Question& asked) {
  return asked.session.Tree(
      {asked.filter, Weight::kPeriod, asked.request.Has("bottom_up"), asked.request.Has("by_thread"), kTreeNodes});
}

Report AskDraws(const Question& asked) {
  const Request& request = asked.request;
  if (request.Has("at")) return asked.session.DrawAt(request.Integer("at", {}, 0));
  const auto frame = static_cast<uint32_t>(request.Integer("frame", 0, 0, UINT32_MAX));
  return asked.session.Draws({asked.filter, request.Has("frame") ? std::optional(frame) : std::nullopt, kMostPageRows});
}

Report AskDiff(const Question& asked) {
  Diff diff({.filter = asked.filter, .limit = kPanelRows});
  for (const Session& base : asked.subject.bases) diff.AddBase(base);
  diff.AddHead(asked.session);
  return diff.Judge();
}

// Where each part of a critical path is on the timeline: on its slice, or else on its thread.
void AddLitPath(const View& view, const Table& nodes, Json& json) {
  struct Part {
    Placement placement;
    bool is_wait;
  };
  std::vector<Part> parts;
  for (size_t row = 0; row < nodes.size() && parts.size() < kMostLit; ++row) {
    std::optional<LaneId> lane;
    if (const Value slice = nodes.At(row, "slice_id"); std::holds_alternative<Int128>(slice)) {
      lane = view.Place({TrackKind::kSlices, static_cast<uint32_t>(std::get<Int128>(slice))}).lane;
    } else if (const Value thread = nodes.At(row, "thread"); std::holds_alternative<std::string_view>(thread)) {
      if (const std::optional<uint32_t> track = view.TrackOfThread(std::get<std::string_view>(thread))) lane = {*track};
    }
    const Int128 start = std::get<Int128>(nodes.At(row, "start_ns"));
    const Int128 end = std::min<Int128>(start + std::get<Int128>(nodes.At(row, "duration_ns")), INT64_MAX);
    if (lane)
      parts.push_back({{*lane, static_cast<int64_t>(start), static_cast<int64_t>(end)},
                       nodes.At(row, "activity") == Value("wait")});
  }
  json.Objects("path", parts, [&](const Part& part) {
    AddPlacement(part.placement, json);
    json.Add("is_wait", part.is_wait);
  });
}

// The parts are shown on the timeline, and not as tables.
void LightPath(const View& view, Report& report, Json& json) {
  const Table& nodes = report.table("nodes");
  AddLitPath(view, nodes, json);
  const Table& epochs = report.table("epochs");
  Int128 parts = 0;
  for (size_t row = 0; row < epochs.size(); ++row) parts += std::get<Int128>(epochs.At(row, "node_count"));
  if (const size_t lit = std::min(nodes.size(), kMostLit); lit < parts) {
    report.caveats.push_back({Caveat::Kind::kScope, fmt::format("{} of {} parts are lit; a shorter range lights all",
                                                                FormatCount(lit), FormatCount(parts))});
  }
  std::erase_if(report.tables, [](const Table& table) { return !table.parent.empty(); });
}

struct Panel {
  std::string_view name;
  bool (*applies)(const Subject& subject);
  Report (*ask)(const Question& asked);
  size_t most_rows = kMostPageRows;
  void (*mark_timeline)(const View& view, Report& report, Json& json) = nullptr;
};

template <bool Holdings::*kPart>
bool Has(const Subject& subject) {
  return subject.holds.*kPart;
}
bool Always(const Subject& /*subject*/) { return true; }
bool HasStacks(const Subject& subject) { return subject.holds.slices || subject.holds.samples; }

constexpr auto kPanels = std::to_array<Panel>({
    {"summary", Always, [](const Question& asked) { return asked.session.Summary(asked.filter); }},
    {"verify", Always, [](const Question& asked) { return asked.session.Verify(); }},
    {"replay", [](const Subject& subject) { return !subject.bases.empty() && subject.holds.draws; },
     [](const Question& asked) { return asked.subject.bases.front().Replay(asked.session, {.limit = kPanelRows}); }},
    {"diff",
     [](const Subject& subject) { return !subject.bases.empty() && (HasStacks(subject) || !subject.holds.draws); },
     AskDiff},
    {"top", HasStacks, AskTop},
    {"tree", HasStacks, AskTree, kTreeNodes},
    {"flame", HasStacks, AskTree, kTreeNodes},
    {"critical-path", Has<&Holdings::dependencies>,
     [](const Question& asked) { return asked.session.CriticalPath({.filter = asked.filter, .limit = kPathParts}); },
     kMostPageRows, LightPath},
    {"sched", Has<&Holdings::scheduling>,
     [](const Question& asked) { return asked.session.Sched({.filter = asked.filter, .limit = kPanelRows}); }},
    {"gpu", Has<&Holdings::gpu_work>,
     [](const Question& asked) { return asked.session.Gpu({.filter = asked.filter, .limit = kPanelRows}); }},
    {"frames", Has<&Holdings::frames>,
     [](const Question& asked) { return asked.session.Frames({.filter = asked.filter, .limit = kMostPageRows}); }},
    {"draws", Has<&Holdings::draws>, AskDraws},
    {"aux", Has<&Holdings::hardware_traces>,
     [](const Question& asked) {
       return asked.session.Aux({asked.filter, kPanelRows});
     }},
    {"log", Has<&Holdings::journal>,
     [](const Question& asked) { return asked.session.Log({.filter = asked.filter, .limit = kMostPageRows}); }},
});

}  // namespace

std::vector<std::string_view> ListPanels(const Subject& subject) {
  std::vector<std::string_view> names;
  for (const Panel& panel : kPanels) {
    if (panel.applies(subject)) names.push_back(panel.name);
  }
  return names;
}

Reply AnswerPanel(Subject& subject, const Request& request) {
  const std::string name = request.Text("panel");
  const auto* const panel = std::ranges::find(kPanels, name, &Panel::name);
  if (panel == kPanels.end() || !panel->applies(subject))
    return Refusal(404, "this trace has no panel " + Excerpt(name));
  const std::scoped_lock lock(subject.analysing);
  Report report = panel->ask({subject, subject.session, request, FilterOf(request)});
  return {JsonObject([&](Json& json) {
    if (panel->mark_timeline != nullptr) panel->mark_timeline(subject.view, report, json);
    AddReport(report, json, panel->most_rows);
  })};
}

}  // namespace assay::server
