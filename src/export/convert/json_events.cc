#include "export/convert/json_events.h"

#include <utility>

namespace assay::convert {
namespace {

using Form = JsonLayout::Form;

// Older versions of Chrome put their samples in such an instant's arguments. A reader would then count them twice.
bool HoldsProfile(const Trace& trace, size_t row) {
  if (trace.slices.dur[row] != 0 || trace.samples.empty()) return false;
  const std::string_view name = trace.dictionary[trace.SliceName(row)];
  return name == "CpuProfile" || name == "Profile" || name == "ProfileChunk";
}

}  // namespace

void JsonEvents::AddSlices(std::span<const Edge> edges) {
  for (const Edge edge : edges) {
    const TimelineId id = edge.timeline(trace_);
    const Timeline& timeline = trace_.timelines[id.index];
    const Form form = layout_.FormOf(id);
    if (form == Form::kThread) {
      AddOnThread(edge, timeline);
    } else if (form == Form::kInstants) {
      Start('i', trace_.dictionary[trace_.slices.label[edge.row]], edge.ts(trace_), layout_[timeline.process]);
      out_ << (timeline.kind == TimelineKind::kGlobal ? R"(,"s":"g")" : R"(,"s":"p")");
      FinishEdge(edge, true);
    } else if (form == Form::kLegacyAsync) {
      AddLegacyAsync(edge, timeline);
    } else {
      AddAsync(edge, timeline, form);
    }
    if (!edge.is_end) tally_.Wrote(Item::kSlices);
  }
}

// One complete event, which may cross others, unless the slice's end carries a flow or never comes.
void JsonEvents::AddOnThread(Edge edge, const Timeline& timeline) {
  const bool has_bound_end = flows_.Find({edge.row, true}) != nullptr;
  if (edge.is_end && !has_bound_end) return;
  const int64_t dur = trace_.slices.dur[edge.row];
  char phase = 'X';
  if (has_bound_end) {
    phase = edge.is_end ? 'E' : 'B';
  } else if (dur == kOpenDuration) {
    // On a further track, a begin might take the end of a slice that it crosses.
    const bool is_first_track = trace_.tracks[trace_.slices.track[edge.row].index].lane == 0;
    if (is_first_track || !flows_.BindsEnds(edge.timeline(trace_))) phase = 'B';
  } else if (dur == 0 && flows_.Find(edge) == nullptr) {  // Viewers ignore an instant's bind_id.
    phase = 'i';
  }
  Start(phase, trace_.dictionary[trace_.slices.label[edge.row]], edge.ts(trace_), layout_[timeline.thread]);
  if (phase == 'i') out_ << R"(,"s":"t")";
  if (phase == 'X' && dur != kOpenDuration) out_ << R"(,"dur":)" << Micros{dur};
  FinishEdge(edge, !has_bound_end);
}

void JsonEvents::AddAsync(Edge edge, const Timeline& timeline, Form form) {
  Label label = trace_.dictionary[trace_.slices.label[edge.row]];
  // The category is a part of what makes events one operation.
  const StringId category = trace_.dictionary[trace_.slices.label[timeline.rows.first]].category;
  if (std::exchange(label.category, category) != category && !edge.is_end) tally_.Note(Change::kCategory);
  const int64_t dur = trace_.slices.dur[edge.row];
  const char phase = edge.is_end ? 'e' : dur == 0 ? 'n' : 'b';
  const size_t id = form == Form::kAsync ? edge.timeline(trace_).index : trace_.slices.track[edge.row].index;
  StartAsync(phase, label, edge.ts(trace_), timeline, id);
  FinishEdge(edge, dur <= 0);
}

void JsonEvents::AddLegacyAsync(Edge edge, const Timeline& timeline) {
  const Label label = trace_.dictionary[trace_.slices.label[edge.row]];
  const size_t id = edge.timeline(trace_).index;
  const int64_t dur = trace_.slices.dur[edge.row];
  StartAsync(edge.is_end ? 'F' : 'S', label, edge.ts(trace_), timeline, id);
  FinishEdge(edge, dur <= 0);
  if (edge.is_end) return;
  for (const SliceStep& step : StepsOf(trace_, {edge.row, edge.row + size_t{1}})) {
    StartAsync(step.is_past ? 'p' : 'T', {label.name, trace_.dictionary[step.label].category}, step.ts, timeline, id);
    Finish(arguments_.Read(trace_, step));
    tally_.Wrote(Item::kSteps);
  }
  if (dur != 0) return;
  StartAsync('F', label, edge.ts(trace_), timeline, id);
  out_ << '}';
}

void JsonEvents::AddFlowPoints(RowRange flows, bool is_ahead) {
  for (size_t row = flows.first; row < flows.last; ++row) {
    const Flow& flow = trace_.flows[row];
    const Route& route = flows_[row];
    const auto start = [&](char phase, SliceId slice, int64_t ts) {
      const ThreadId thread = trace_.TimelineOf(trace_.slices.track[slice.index]).thread;
      Start(phase, trace_.dictionary[flow.label], ts, layout_[thread]);
      out_ << R"(,"id":)" << row + 1;
    };
    if (!is_ahead) CountFlow(trace_, flow, route, tally_);
    if (!is_ahead && route.has_points()) {
      start('s', flow.from, route.from_ts);
      Finish(flow.arguments);
    }
    if (route.way == (is_ahead ? Route::Way::kPointAndNext : Route::Way::kPoints)) {
      start('f', flow.to, route.to_ts);
      out_ << (is_ahead ? "}" : R"(,"bp":"e"})");
    }
  }
}

// Readers name a counter by its event and its series, so the series has no name.
void JsonEvents::AddCounterValues(RowRange values) {
  for (size_t row = values.first; row < values.last; ++row) {
    const CounterValue& value = trace_.counters[row];
    const TimelineId id = trace_.tracks[value.track.index].timeline;
    const Timeline& timeline = trace_.timelines[id.index];
    Start('C', {timeline.name}, value.ts, layout_[timeline.process]);
    if (layout_.NeedsId(id)) out_ << R"(,"id":)" << id.index;
    out_ << R"(,"args":{"":)" << value.value << "}}";
    tally_.Wrote(Item::kCounterValues);
  }
}

// They are async, as an instant on the thread would capture the flows of its moment.
void JsonEvents::AddMessages(RowRange messages) {
  for (size_t row = messages.first; row < messages.last; ++row) {
    const LogMessage& message = trace_.log[row];
    Start('n', {message.text}, message.ts, layout_[message.thread]);
    out_ << R"(,"cat":"log","id2":{"local":"0x0"})";
    if (message.channel) arguments_.AddText("channel", trace_.dictionary[message.channel]);
    if (message.thread) arguments_.AddText("thread", trace_.Describe(message.thread));
    Finish(arguments_.Build());
    tally_.Wrote(Item::kMessages);
    tally_.Note(Change::kMessageAsSlice);
  }
}

void JsonEvents::Start(char phase, Label label, int64_t ts, std::string_view place) {
  out_ << ",\n{\"ph\":\"" << phase << '"';
  if (label.name) out_ << R"(,"name":)" << Quoted{trace_.dictionary[label.name]};
  if (label.category) out_ << R"(,"cat":)" << Quoted{trace_.dictionary[label.category]};
  out_ << place << R"(,"ts":)" << Micros{ts};
}

void JsonEvents::StartAsync(char phase, Label label, int64_t ts, const Timeline& timeline, size_t id) {
  Start(phase, label, ts, layout_[timeline.process]);
  // Viewers read ids as hexadecimal, which decimal digits also are.
  out_ << (timeline.process ? R"(,"id2":{"local":"0x)" : R"(,"id2":{"global":"0x)") << id + 1 << "\"}";
}

// `is_whole` if no event follows for the slice's end.
void JsonEvents::FinishEdge(Edge edge, bool is_whole) {
  if (const JsonFlows::Binding* const binding = flows_.Find(edge)) {
    out_ << R"(,"bind_id":"0x)" << binding->id + 1 << '"' << (binding->is_in ? R"(,"flow_in":true)" : "")
         << (binding->is_out ? R"(,"flow_out":true)" : "");
  }
  if (!trace_.has_details) return Finish(ArgSetId{});
  AddThreadClock(edge, is_whole);
  ArgSetId arguments = edge.is_end ? ArgSetId{} : trace_.slice_details.arguments[edge.row];
  if (arguments && HoldsProfile(trace_, edge.row)) {
    arguments = {};
    tally_.Note(Change::kSliceArguments);
  }
  Finish(arguments);
}

void JsonEvents::AddThreadClock(Edge edge, bool is_whole) {
  const int64_t ts = trace_.slice_details.thread_ts[edge.row];
  const int64_t dur = trace_.slice_details.thread_dur[edge.row];
  int64_t end = 0;
  const bool has_end = !is_whole && ts != kUnknownTime && dur != kUnknownTime && !__builtin_add_overflow(ts, dur, &end);
  if (edge.is_end ? has_end : ts != kUnknownTime) out_ << R"(,"tts":)" << Micros{edge.is_end ? end : ts};
  if (!edge.is_end && !has_end && dur != kUnknownTime) out_ << R"(,"tdur":)" << Micros{dur};
}

void JsonEvents::Finish(const ArgumentTree::Node& arguments) {
  if (arguments.children > 0) out_ << R"(,"args":)" << Nested{arguments_, arguments};
  out_ << '}';
}

void JsonEvents::Finish(ArgSetId arguments) {
  if (arguments) return Finish(arguments_.Read(trace_, arguments));
  out_ << '}';
}

}  // namespace assay::convert
