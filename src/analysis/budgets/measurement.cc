#include "analysis/budgets/measurement.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/distribution.h"
#include "analysis/frames/frames.h"
#include "analysis/loss_scope.h"
#include "assay/error.h"
#include "base/units.h"

namespace assay {
namespace {

std::optional<int64_t> AsTime(const Value& value) {
  const auto* const time = std::get_if<Int128>(&value);
  return time != nullptr ? std::optional(static_cast<int64_t>(*time)) : std::nullopt;
}

void AddCount(uint64_t count, Measurement& measured) {
  measured.matches = count;
  measured.figures["count"] = measured.figures["min_count"] = {count, true, false};
}

void AddDurations(Distribution& durations, Measurement& measured) {
  if (durations.count() == 0) return;
  const Distribution::Figures figures = durations.Summarise();
  measured.figures["p50"] = {figures.p50};
  measured.figures["p99"] = {figures.p99};
  measured.figures["mean"] = {durations.total() / static_cast<Int128>(durations.count())};
  measured.figures["max"] = {.value = figures.max, .is_least = true, .at = AsTime(figures.worst_at)};
}

// The window that a budget looks at may hold none of its slices just because they were lost, so a loss counts on any
// track that has the name at all.
bool HasName(const Selection& selection, const Timeline& timeline) {
  for (size_t row = timeline.rows.first; row < timeline.rows.last; ++row) {
    if (selection.Matches(selection.trace().SliceName(row))) return true;
  }
  return false;
}

void MeasureSlices(const Selection& selection, const LossScope& losses, Measurement& measured) {
  const Trace& trace = selection.trace();
  Distribution durations;
  Int128 total = 0;
  Int128 self = 0;
  for (const TimelineId id : selection.timelines()) {
    selection.ForEachSlice(id, [&](const SliceTimes& times) {
      if (!selection.Matches(trace.SliceName(times.row))) return;
      const int64_t start = trace.slices.ts[times.row];
      const Int128 length = Int128{trace.SliceEnd(times.row)} - start;
      durations.Add(static_cast<int64_t>(std::min<Int128>(length, kEndOfTime)), start);
      measured.open += trace.slices.dur[times.row] == kOpenDuration ? 1 : 0;
      total += times.total();
      self += times.self;
    });
    const Timeline& timeline = trace.timelines[id.index];
    const std::optional<Code> loss = losses.On(timeline.process, timeline.thread);
    if (loss && !measured.loss && HasName(selection, timeline)) measured.loss = loss;
  }
  AddCount(durations.count(), measured);
  AddDurations(durations, measured);
  measured.figures["total"] = {total, true};
  measured.figures["self"] = {self};
  if (durations.count() == 0) measured.obstacle = "no slice matches";
}

void MeasureFrames(const Trace& trace, const Budget& budget, Measurement& measured) {
  const Report frames = Frames(trace, {budget.filter, budget.hitch_ns, 1});
  AddCount(static_cast<uint64_t>(std::get<Int128>(frames.fact("frames"))), measured);
  for (const char* const key : {"p50", "p99", "mean", "max", "low_1_percent", "low_0_1_percent"})
    measured.figures[key] = {frames.fact(fmt::format("{}_ns", key))};
  measured.figures["min_fps"] = {frames.fact("mean_fps")};
  measured.figures["hitches"] = {frames.fact("hitch_count"), budget.hitch_ns.has_value()};
  measured.figures["max"].is_least = !budget.filter.names.empty();  // A lost present joins two frames into one.
  if (const Table& hitches = frames.table("hitches"); hitches.size() > 0)
    measured.figures["max"].at = measured.figures["hitches"].at = AsTime(hitches.At(0, "ts_ns"));
  if (measured.matches == 0) measured.obstacle = "no frame matches";
}

// Those in which the task is the one that waits.
void MeasureInversions(const Selection& selection, Measurement& measured) {
  const Trace& trace = selection.trace();
  const Kernel& kernel = trace.kernel;
  if (std::ranges::none_of(kernel.objects, &KernelObject::is_lock)) return;
  Distribution waits;
  for (const Inversion& inversion : kernel.inversions) {
    const KernelEvent& block = kernel.events[inversion.block.index];
    if (!selection.Includes(block.thread) || !selection.Holds(block.ts)) continue;
    const int64_t end = block.link                       ? kernel.events[block.link.index].ts
                        : block.ts >= kernel.whole_since ? trace.RecordedUntil(block.thread)
                                                         : block.ts;
    waits.Add(end - block.ts, block.ts);
  }
  const Distribution::Figures figures = waits.Summarise();
  const std::optional<int64_t> at = AsTime(figures.worst_at);
  measured.figures["inversions"] = {.value = waits.count(), .is_least = true, .at = at};
  measured.figures["inversion_max"] = {.value = waits.count() > 0 ? figures.max : Value(0), .is_least = true, .at = at};
}

void MeasureTasks(const Selection& selection, Measurement& measured) {
  const Trace& trace = selection.trace();
  Distribution responses;
  for (const Instance& instance : trace.instances) {
    if (selection.Includes(instance.thread) && selection.Holds(instance.released()))
      responses.Add(instance.end - instance.released(), instance.released());
  }
  AddCount(responses.count(), measured);
  AddDurations(responses, measured);
  MeasureInversions(selection, measured);
  const auto partial = std::ranges::count_if(trace.partial_instances, [&](const auto& each) {
    return selection.Includes(each.thread) && selection.Holds(each.ts);
  });
  if (partial > 0) {
    measured.caveats.push_back({Caveat::Kind::kScope, fmt::format("leaves out {} that a loss or an edge cuts short",
                                                                  Counted(partial, "instance"))});
  }
  if (responses.count() == 0) measured.obstacle = "no task that matches has a whole instance";
}

void MeasureQuery(const Table& result, Measurement& measured) {
  if (result.fields().size() != 1 || result.size() > 1) {
    throw Error(fmt::format("the query must give one value, not {} of {}", Counted(result.size(), "row"),
                            Counted(result.fields().size(), "column")));
  }
  Value value = result.size() == 1 ? result.At(0, 0) : Value();
  if (std::holds_alternative<std::string_view>(value)) throw Error("the query must give a number, not text");
  if (const bool* const truth = std::get_if<bool>(&value)) value = Int128{*truth ? 1 : 0};
  const double* const real = std::get_if<double>(&value);
  if (std::holds_alternative<std::monostate>(value) || (real != nullptr && std::isnan(*real)))
    measured.obstacle = "the query gives no value";
  measured.figures["min"] = measured.figures["max"] = {value};
}

}  // namespace

Measurement MeasureBudget(const Trace& trace, const Budget& budget, const std::vector<std::string>& allow,
                          const QueryRunner& run_query) {
  Filter filter = budget.filter;
  filter.tracks = Tracks::kAll;
  const Selection selection(trace, filter);
  const LossScope losses(selection, allow);
  Measurement measured;
  if (budget.subject != Budget::Subject::kSlices) measured.loss = losses.Anywhere();
  switch (budget.subject) {
    case Budget::Subject::kSlices: MeasureSlices(selection, losses, measured); break;
    case Budget::Subject::kFrames: MeasureFrames(trace, budget, measured); break;
    case Budget::Subject::kTasks: MeasureTasks(selection, measured); break;
    case Budget::Subject::kQuery: MeasureQuery(run_query(budget.sql), measured); break;
  }
  if (budget.subject == Budget::Subject::kFrames && !budget.filter.names.empty()) {
    Measurement slices;
    MeasureSlices(selection, losses, slices);
    measured.open = slices.open;
  }
  const auto is_allowed = [&](Code code) { return std::ranges::count(allow, Describe(code).name) > 0; };
  if (is_allowed(Code::kUnclosedSlice) || is_allowed(Code::kSpanUnclosed)) measured.open = 0;
  return measured;
}

}  // namespace assay
