#include "export/convert/perfetto_events.h"

namespace assay::convert {

void PerfettoEvents::AddSlices(std::span<const Edge> edges) {
  using namespace perfetto::track_event;
  for (const Edge edge : edges) {
    packets_.Add(edge.ts(trace_), perfetto::trace_packet::kTrackEvent, [&](Message& event) {
      event.add_uint32(kType, edge.is_end ? kSliceEnd : trace_.slices.dur[edge.row] == 0 ? kInstant : kSliceBegin);
      event.add_uint64(kTrackUuid, layout_.Uuid(trace_.slices.track[edge.row]));
      if (!edge.is_end) AddBegin(event, edge.row);
      if (trace_.has_details) AddThreadClock(event, edge);
      flows_.ForEachAt(edge, false, [&](uint64_t flow) { event.add_fixed64(kFlowIds, flow + 1); });
      flows_.ForEachAt(edge, true, [&](uint64_t flow) { event.add_fixed64(kTerminatingFlowIds, flow + 1); });
    });
  }
}

void PerfettoEvents::AddBegin(Message& event, size_t row) {
  AddLabel(event, trace_.slices.label[row]);
  if (trace_.has_details) AddArguments(event, trace_.slice_details.arguments[row]);
  if (!trace_.steps.empty()) AddSteps(event, StepsOf(trace_, {row, row + 1}));
  tally_.Wrote(Item::kSlices);
  const TrackId track = trace_.slices.track[row];
  const TimelineKind kind = trace_.TimelineOf(track).kind;
  if (trace_.tracks[track.index].lane > 0 && (kind == TimelineKind::kProcess || kind == TimelineKind::kGlobal))
    tally_.Note(Change::kMovedTrack);
}

void PerfettoEvents::AddFlowPoints(RowRange flows, bool is_ahead) {
  for (size_t flow = flows.first; flow < flows.last; ++flow) {
    const Route& route = flows_[flow];
    if (!is_ahead) CountFlow(trace_, trace_.flows[flow], route, tally_);
    if (!is_ahead && route.has_points()) AddFlowPoint(flow, false);
    if (route.way == (is_ahead ? Route::Way::kPointAndNext : Route::Way::kPoints)) AddFlowPoint(flow, true);
  }
}

// Only the legacy events can give a flow a name, or a time of its own.
void PerfettoEvents::AddFlowPoint(size_t flow, bool is_finish) {
  using namespace perfetto::legacy_event;
  const Flow& link = trace_.flows[flow];
  const Route& route = flows_[flow];
  packets_.Add(is_finish ? route.to_ts : route.from_ts, perfetto::trace_packet::kTrackEvent, [&](Message& event) {
    const SliceId slice = is_finish ? link.to : link.from;
    event.add_uint64(perfetto::track_event::kTrackUuid, layout_.Uuid(trace_.slices.track[slice.index]));
    AddLabel(event, link.label);
    if (!is_finish) AddArguments(event, link.arguments);
    Message legacy(event, perfetto::track_event::kLegacyEvent);
    legacy.add_int32(kPhase, is_finish ? 'f' : 's');
    legacy.add_uint64(kUnscopedId, flow + 1);
    if (is_finish && route.way == Route::Way::kPoints) legacy.add_bool(kBindToEnclosing, true);
  });
}

void PerfettoEvents::AddCounterValues(RowRange values) {
  using namespace perfetto::track_event;
  for (size_t row = values.first; row < values.last; ++row) {
    const CounterValue& point = trace_.counters[row];
    packets_.Add(point.ts, perfetto::trace_packet::kTrackEvent, [&](Message& event) {
      event.add_uint32(kType, kCounter);
      event.add_uint64(kTrackUuid, layout_.Uuid(point.track));
      const std::optional<Int128> integer = point.value.AsInteger();
      if (integer && *integer <= INT64_MAX) return event.add_uint64(kCounterValue, point.value.bits);
      event.add_double(kDoubleCounterValue, point.value.AsDouble());
      if (integer) tally_.Note(Change::kRounded);
    });
    tally_.Wrote(Item::kCounterValues);
  }
}

void PerfettoEvents::AddLabel(Message& event, LabelId label) {
  const auto [entry, is_new] = labels_.try_emplace(label);
  auto& [name, category] = entry->second;
  if (is_new) {
    const auto intern = [&](uint32_t table, StringId text) {
      return text ? packets_.Intern(table, trace_.dictionary[text]) : 0;
    };
    name = intern(perfetto::interned_data::kEventNames, trace_.dictionary[label].name);
    category = intern(perfetto::interned_data::kEventCategories, trace_.dictionary[label].category);
  }
  if (name != 0) event.add_uint64(perfetto::track_event::kNameIid, name);
  if (category != 0) event.add_uint64(perfetto::track_event::kCategoryIids, category);
}

void PerfettoEvents::AddArguments(Message& event, ArgSetId arguments) {
  if (!arguments) return;
  packets_.AddAnnotations(event, perfetto::track_event::kDebugAnnotations, arguments_,
                          arguments_.Read(trace_, arguments));
}

// Perfetto would make a slice of each step, so they go into an argument, "steps".
void PerfettoEvents::AddSteps(Message& event, std::span<const SliceStep> steps) {
  using namespace perfetto::debug_annotation;
  if (steps.empty()) return;
  Message list(event, perfetto::track_event::kDebugAnnotations);
  AddText(list, kName, "steps");
  for (const SliceStep& step : steps) {
    Message element(list, kArrayValues);
    arguments_.AddNumber("ts", {Number::Kind::kSigned, packets_.Shifted(step.ts)});
    arguments_.AddBool("is_past", step.is_past);
    packets_.AddAnnotations(element, kDictEntries, arguments_, arguments_.Read(trace_, step));
  }
  tally_.Wrote(Item::kSteps, steps.size());
  tally_.Note(Change::kStepAsArgument, steps.size());
}

// A thread's clock is a counter that each edge reads.
void PerfettoEvents::AddThreadClock(Message& event, Edge edge) {
  const int64_t ts = trace_.slice_details.thread_ts[edge.row];
  const int64_t dur = trace_.slice_details.thread_dur[edge.row];
  if (ts == kUnknownTime && dur == kUnknownTime) return;
  const Timeline& timeline = trace_.TimelineOf(trace_.slices.track[edge.row]);
  const bool has_start = timeline.kind == TimelineKind::kThread && ts != kUnknownTime;
  int64_t end = 0;
  const bool has_end =
      has_start && dur != kUnknownTime && trace_.slices.dur[edge.row] > 0 && !__builtin_add_overflow(ts, dur, &end);
  const bool is_whole = dur == kUnknownTime || has_end || (dur == 0 && trace_.slices.dur[edge.row] == 0);
  if (!edge.is_end && !(has_start && is_whole)) tally_.Note(Change::kThreadClock);
  if (edge.is_end ? !has_end : !has_start) return;
  event.add_uint64(perfetto::track_event::kExtraCounterTrackUuids, layout_.ClockUuid(timeline.thread));
  event.add_int64(perfetto::track_event::kExtraCounterValues, edge.is_end ? end : ts);
}

}  // namespace assay::convert
