#include "import/perfetto/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/run_sort.h"
#include "import/ftrace/text_reader.h"
#include "import/perfetto/legacy_events.h"
#include "import/text/lines.h"
#include "model/builders/metadata_sink.h"

namespace assay::perfetto {
namespace {

// The events are ours until the builder has them.
template <class Event>
std::span<Event> Writable(std::span<const Event> events) {
  return {const_cast<Event*>(events.data()), events.size()};  // NOLINT(cppcoreguidelines-pro-type-const-cast)
}

Number Scaled(Number value, int64_t multiplier) {
  int64_t product = 0;
  if (value.kind == Number::Kind::kSigned &&
      !__builtin_mul_overflow(static_cast<int64_t>(value.bits), multiplier, &product))
    return {value.kind, static_cast<uint64_t>(product)};
  return {Number::Kind::kReal, std::bit_cast<uint64_t>(value.AsDouble() * static_cast<double>(multiplier))};
}

class TraceMaker {
 public:
  TraceMaker(Recording& recording, TraceBuilder& builder)
      : recording_(recording),
        clocks_(recording.clocks),
        tracks_(recording.tracks),
        builder_(builder),
        trace_(builder.trace()) {}

  void Make() {
    recording_.clocks.Settle(UsedClocks(), trace_);
    AddRuns();
    AddNotes();
    AddSamples();
    AddFtrace();
    AddLosses();
  }

 private:
  std::set<uint32_t> UsedClocks() const {
    std::set<uint32_t> used;
    for (const Recording::PendingRun& pending : recording_.runs) used.insert(pending.destination.clock);
    for (const auto& [id, sequence] : recording_.sequences) {
      if (!sequence.yield.ftrace_events.empty()) used.insert(sequence.yield.ftrace_clock);
      for (const RawSample& sample : sequence.yield.samples) used.insert(sample.time.clock);
      for (const Note& note : sequence.yield.notes) {
        if (note.kind == Note::Kind::kMessage) used.insert(note.time.clock);
      }
    }
    return used;
  }

  void ConvertTimes(const Run& run, uint32_t clock) const {
    const auto convert = [&](auto events) {
      for (auto& event : Writable(events)) event.ts = clocks_.ToTraceTime({event.ts, clock});
    };
    convert(run.spans);
    convert(run.marks);
    convert(run.flows);
    convert(run.counters);
    for (Span& span : Writable(run.spans))
      span.dur = std::min(span.dur, kEndOfTime - 1 - std::max<int64_t>(span.ts, 0));
  }

  void ScaleValues(const Recording::PendingRun& pending) {
    const CounterKind* const counter = tracks_.FindCounter(pending.destination.site.uuid);
    if (counter == nullptr) return;
    if (counter->is_incremental && pending.destination.id == 0) {
      trace_.ledger.findings.Add(Code::kLostState, {pending.first_origin}, [] {
        return "a counter is described as incremental only after its values, which are left as differences";
      });
    }
    if (counter->multiplier == 1) return;
    for (CounterPoint& point : Writable(pending.run.counters)) point.value = Scaled(point.value, counter->multiplier);
  }

  void AddRuns() {
    for (; !recording_.runs.empty(); recording_.runs.pop_front()) {
      Recording::PendingRun& pending = recording_.runs.front();
      Destination& destination = pending.destination;
      if (!clocks_.IsTraceClock(destination.clock)) ConvertTimes(pending.run, destination.clock);
      if (destination.kind == Destination::Kind::kTrackValues) ScaleValues(pending);
      SealedBatch::Entry entry = {.run = pending.run};
      entry.run.are_marks_records = destination.space < kBundledSpace;
      destination.space %= kBundledSpace;
      tracks_.Resolve(destination, {pending.first_origin}, entry);
      builder_.Append(entry);
    }
  }

  void AddMetadataEvent(const Note& note) {
    std::vector<MetadataEntry> values;
    MetadataSink sink(values);
    FlatArguments::Decode(note.content, sink);
    const std::string name(trace_.dictionary[note.name]);
    const MetadataEntry first = values.empty() ? MetadataEntry{} : values.front();
    const StringId text = first.text ? trace_.dictionary.Intern(*first.text) : StringId{};
    if (name == "thread_name" || name == "thread_sort_index") {
      const ThreadId id = tracks_.ThreadOf(note.site);
      if (text) trace_.threads[id.index].name = text;
      if (first.integer) trace_.threads[id.index].sort_index = first.integer;
    } else if (name == "process_name" || name == "process_labels" || name == "process_sort_index") {
      Process& process = tracks_.ProcessOf(note.site);
      if (text) (name == "process_name" ? process.name : process.labels) = text;
      if (first.integer) process.sort_index = first.integer;
    } else {
      const std::string prefix =
          fmt::format("process.{}.{}", trace_.dictionary[tracks_.ProcessOf(note.site).pid], name);
      for (MetadataEntry& entry : values) {
        entry.name.replace(0, entry.name.find('.'), prefix);
        trace_.metadata.push_back(std::move(entry));
      }
    }
  }

  void AddNotes() {
    std::vector<const Note*> notes;
    for (const auto& [id, sequence] : recording_.sequences) {
      for (const Note& note : sequence.yield.notes) notes.push_back(&note);
    }
    RunSort<const Note*>(notes, [](const Note* a, const Note* b) { return a->origin < b->origin; });
    MetadataSink metadata(trace_.metadata);
    // Chrome cuts its ftrace text anywhere.
    std::string ftrace_text;
    std::optional<uint64_t> ftrace_origin;
    for (const Note* const note : notes) {
      switch (note->kind) {
        case Note::Kind::kMetadata:
          FlatArguments::Decode(note->content, metadata);
          trace_.source.producer = "Chrome";
          break;
        case Note::Kind::kMetadataEvent: AddMetadataEvent(*note); break;
        case Note::Kind::kFtraceText:
          ftrace_text += note->content;
          ftrace_origin = ftrace_origin.value_or(note->origin);
          break;
        case Note::Kind::kMessage: {
          const int64_t ts = clocks_.ToTraceTime(note->time);
          trace_.log.push_back({ts, note->site.tid == kNoId ? ThreadId{} : tracks_.ThreadOf(note->site), note->name,
                                InternLoosely(note->content, {note->origin}, trace_)});
          trace_.bounds.Include({ts, ts});
        }
      }
    }
    if (ftrace_origin) ftrace_reader_.AddEmbedded(ftrace_text, *ftrace_origin);
  }

  void AddSamples() {
    for (auto& [id, sequence] : recording_.sequences) {
      const std::vector<CallsiteId> stacks = recording_.stacks.Intern(sequence.yield);
      for (const RawSample& raw : std::exchange(sequence.yield.samples, {})) {
        trace_.samples.push_back({.ts = clocks_.ToTraceTime(raw.time),
                                  .thread = raw.site.tid == kNoId ? ThreadId{} : tracks_.ThreadOf(raw.site),
                                  .cpu = raw.cpu,
                                  .callsite = raw.stack == RawSample::kNoStack ? CallsiteId{} : stacks[raw.stack],
                                  .event = raw.event});
      }
      for (const SampleEvent& event : sequence.yield.sample_events) {
        if (described_events_.insert(event.name).second) trace_.sample_events.push_back(event);
      }
    }
  }

  void AddFtrace() {
    ftrace::Recording all = ftrace_reader_.Finish(ftrace_reader_.monotonic().value_or(0));
    for (ftrace::Event& event : all.events) event.ts = clocks_.ToTraceTime({event.ts, kLegacyClock});
    for (auto& [id, sequence] : recording_.sequences) {
      LargeVector<ftrace::Event> events = std::move(sequence.yield.ftrace_events);
      if (events.empty()) continue;
      ftrace::DateGaps(events);
      const uint32_t clock = sequence.yield.ftrace_clock;
      const auto [first, last] = std::ranges::minmax(events, {}, &ftrace::Event::ts);
      sequence.first_time = {first.ts, clock};
      sequence.latest_time = {last.ts, clock};
      if (!clocks_.IsTraceClock(clock)) {
        for (ftrace::Event& event : events) event.ts = clocks_.ToTraceTime({event.ts, clock});
      }
      if (all.events.empty()) all.events.swap(events);
      all.events.insert(all.events.end(), events.begin(), events.end());
    }
    all.tgids = tracks_.tgids();
    all.is_before_linux_4_14 = recording_.is_before_linux_4_14;
    ftrace::Replay(std::move(all), builder_);
  }

  std::optional<int64_t> TraceTime(const std::optional<ClockTime>& time) const {
    return time ? std::optional(clocks_.ToTraceTime({SaturatedSum(time->ns, 0), time->clock})) : std::nullopt;
  }

  void AddLosses() {
    Statistics::Times times;
    std::optional<uint64_t> last_difference;
    for (auto& [id, sequence] : recording_.sequences) {
      last_difference = std::max(last_difference, sequence.last_difference);
      const std::optional<int64_t> first = TraceTime(sequence.first_time);
      const std::optional<int64_t> last = TraceTime(sequence.latest_time);
      if (!first || !last) continue;
      times.all.Include({std::min(*first, *last), std::max(*first, *last)});
      if (sequence.starts_late) times.last_start = std::max(times.last_start, first);
      times.first_stop = std::min(times.first_stop.value_or(*last), *last);
    }
    recording_.statistics.Finish(times, trace_.ledger);

    for (auto& [id, sequence] : recording_.sequences) {
      for (RawLoss& raw : sequence.yield.losses) {
        raw.loss.until = TraceTime(raw.until);
        raw.loss.from = TraceTime(raw.from);
        if (raw.loss.from && raw.loss.until && *raw.loss.until < *raw.loss.from)
          std::swap(raw.loss.from, raw.loss.until);
        if (raw.site.tid != kNoId) raw.loss.thread = tracks_.ThreadOf(raw.site);
        const Place place = {raw.origin, raw.loss.from};
        trace_.ledger.AddLoss(std::move(raw.loss), place);
      }
    }
    const Findings malformed = trace_.ledger.findings.Only({Code::kMalformed});
    for (const Finding& damage : malformed.all()) {
      const Place& place = damage.first.front().place;
      if (last_difference <= place.offset) continue;
      trace_.ledger.findings.Add(Code::kLostState, place, [] {
        return "the trace gives times as differences, so later ones on the damaged packet's sequence may be too early";
      });
    }
  }

  Recording& recording_;
  const Clocks& clocks_;
  Tracks& tracks_;
  TraceBuilder& builder_;
  Trace& trace_;
  ftrace::TextReader ftrace_reader_{builder_};
  std::set<StringId> described_events_;
};

}  // namespace

void BuildTrace(Recording& recording, TraceBuilder& builder) { TraceMaker(recording, builder).Make(); }

}  // namespace assay::perfetto
