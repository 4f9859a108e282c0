#include <fmt/format.h>

#include <algorithm>

#include "analysis/caveats.h"
#include "analysis/frames/coverage.h"
#include "analysis/frames/draw_cells.h"
#include "analysis/frames/frames.h"
#include "analysis/frames/state_diff.h"
#include "analysis/selection.h"
#include "assay/error.h"
#include "base/units.h"

namespace assay {
namespace {

std::vector<Field> DrawFields(const Trace& trace) {
  const auto has = [&](const auto& is_known) { return std::ranges::any_of(trace.graphics.draws, is_known); };
  const auto title = [](bool is_shown, const char* text) { return is_shown ? text : ""; };
  return {
      {"ordinal", "Draw", Style::kText},
      {"frame", "Frame", Style::kText},
      {"call", title(has([](const Draw& draw) { return draw.call != kUnknownTime; }), "Call"), Style::kText},
      {"submit_call", title(has([](const Draw& draw) { return draw.submit != kUnknownTime; }), "Submit"), Style::kText},
      {"ts_ns", title(has([](const Draw& draw) { return draw.ts != kUnknownTime; }), "At"), Style::kMoment},
      {"thread"},
      {"context", title(trace.graphics.contexts.size() > 1, "Context"), Style::kText},
      {"function", "Function", Style::kText},
      {"count", "Count", Style::kCount},
      {"shaders", "Shaders", Style::kText},
      {"label", "Label", Style::kText},
      {"markers", "Markers", Style::kText}};
}

template <class Visitor>
void WithDrawCells(const Trace& trace, size_t ordinal, const Visitor& visit) {
  constexpr size_t kShownDigits = 12;
  const Draw& draw = trace.graphics.draws[ordinal];
  const std::string shaders = trace.graphics.DigestOf(draw[Level::kShader]).Hex().substr(0, kShownDigits);
  const std::optional<int64_t> tid =
      draw.thread ? ParseInteger(trace.dictionary[trace.threads[draw.thread.index].tid]) : std::nullopt;
  visit(std::to_array<Value>({ordinal, draw.frame, KnownCell(draw.call), KnownCell(draw.submit), KnownCell(draw.ts),
                              OrNull(tid), draw.context.index, TextCell(trace, draw.function), KnownCell(draw.count),
                              draw[Level::kShader] ? Value(shaders) : Value(), TextCell(trace, draw.label),
                              TextCell(trace, draw.markers)}));
}

void AddShaders(const Trace& trace, const Draw& draw, Report& report) {
  for (const std::string_view stage : kStageNames) {
    const StringId source = FindField(trace.graphics, trace.dictionary, draw[Level::kShader], stage);
    report.facts.AddCell(fmt::format("shaders.{}", stage), TextCell(trace, source));
    if (source) report.overview.push_back({});
    for (std::string_view label = stage; const std::string_view line : LinesOf(trace.dictionary[source]))
      report.overview.push_back({.label = std::string(std::exchange(label, "")), .text = std::string(line)});
  }
  if (!draw[Level::kShader])
    report.overview.push_back({.label = "Shaders", .text = BlindLevels(trace)[1] ? "not known" : "none is bound"});
}

}  // namespace

Report Draws(const Trace& trace, const DrawsOptions& options) {
  const Selection selection(trace, options.filter);
  Report report = {.caveats = selection.WindowCaveats()};
  Table table("rows", DrawFields(trace));
  uint64_t count = 0;
  uint64_t unbound = 0;
  for (size_t ordinal = 0; ordinal < trace.graphics.draws.size(); ++ordinal) {
    const Draw& draw = trace.graphics.draws[ordinal];
    const bool is_named =
        selection.Matches(draw.function) || selection.Matches(draw.markers) || selection.Matches(draw.label);
    if (!is_named || !selection.Holds(draw.ts) || !selection.Includes(draw.thread) ||
        draw.frame != options.frame.value_or(draw.frame))
      continue;
    if (!draw[Level::kShader]) ++unbound;
    if (++count <= options.limit || options.limit == 0)
      WithDrawCells(trace, ordinal, [&](std::span<const Value> cells) { table.AddRow(cells); });
  }
  if (count > table.size())
    table.footer = fmt::format("the first {} of {}; see --limit", table.size(), FormatCount(count));
  report.facts.AddCell("draws", count);
  report.facts.AddCell("unbound_draws", BlindLevels(trace)[1] && unbound > 0 ? Value() : Value(unbound));
  report.tables.push_back(std::move(table));
  if (count == 0) {
    MarkUnmeasurable(trace.graphics.draws.empty() ? trace.source.name + " has no draws" : "no draw matches the filters",
                     report);
  }
  return report;
}

Report DrawAt(const Trace& trace, uint64_t ordinal) {
  const auto& draws = trace.graphics.draws;
  if (draws.empty()) return Draws(trace, {});
  if (ordinal >= draws.size()) {
    throw Error(
        fmt::format("there is no draw {}: those of {} are 0 to {}", ordinal, trace.source.name, draws.size() - 1));
  }
  const Draw& draw = draws[ordinal];
  Report report = {.caveats = LossCaveats(trace)};
  const std::vector<Field> fields = DrawFields(trace);
  WithDrawCells(trace, ordinal, [&](std::span<const Value> cells) {
    for (size_t index = 0; index < fields.size(); ++index) {
      if (fields[index].key != "shaders") report.facts.AddCell(fields[index].key, cells[index]);
    }
  });
  report.overview.push_back({"Draw", std::to_string(ordinal),
                             fmt::format("{} · {}{}{}{}", trace.dictionary[draw.function], PlaceOf(trace, draw),
                                         draw.call == kUnknownTime ? "" : fmt::format(" · call {}", draw.call),
                                         draw.label ? " · " : "", trace.dictionary[draw.label])});
  AddShaders(trace, draw, report);

  Table all("rows", {{"level"}, {"field"}, {"value"}});
  Table shown("",
              {{"level", "Level", Style::kText}, {"field", "Field", Style::kText}, {"value", "Value", Style::kText}});
  for (size_t level = 0; level < kLevelNames.size(); ++level) {
    for (const auto& [key, text] : FieldsOf(trace.graphics, trace.dictionary, draw.levels.at(level))) {
      const std::initializer_list<Value> row = {kLevelNames.at(level), key, trace.dictionary[text]};
      all.AddRow(row);
      if (static_cast<Level>(level) != Level::kShader || std::ranges::count(kStageNames, key) == 0) shown.AddRow(row);
    }
  }
  report.tables.push_back(std::move(all));
  report.tables.push_back(std::move(shown));
  AddCoverage({&trace}, LevelsUpTo(Level::kState), report);
  return report;
}

}  // namespace assay
