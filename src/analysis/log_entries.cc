#include "analysis/log_entries.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/cpu_time.h"
#include "base/run_sort.h"
#include "base/units.h"
#include "model/tables.h"

namespace assay {
namespace {

using Source = LogEntry::Source;

LogKind KindOf(Action action) {
  switch (action) {
    case Action::kTick: return LogKind::kTick;
    case Action::kReady: return LogKind::kReady;
    case Action::kSwitch:
    case Action::kSwitchToNewInstance:
    case Action::kSwitchToSameInstance: return LogKind::kSwitch;
    case Action::kInterruptBegins:
    case Action::kInterruptResumes: return LogKind::kInterrupt;
    case Action::kMessage: return LogKind::kMessage;
    default: return LogKind::kCall;
  }
}

void CollectTables(const Trace& trace, LargeVector<LogEntry>& entries) {
  const auto add = [&](const auto& rows, Source source, LogKind kind, const auto& is_wanted) {
    for (uint32_t row = 0; row < rows.size(); ++row) {
      if (is_wanted(rows[row])) entries.push_back({rows[row].ts, row, source, kind});
    }
  };
  const auto all = [](const auto& /*row*/) { return true; };
  add(trace.thread_states, Source::kStates, LogKind::kReady, [](const ThreadState& state) { return !!state.waker; });
  add(trace.sched, Source::kRuns, LogKind::kSwitch, all);
  for (uint32_t row = 0; row < trace.slices.size(); ++row)
    entries.push_back({trace.slices.ts[row], row, Source::kSlices, LogKind::kSlice});
  add(trace.log, Source::kMessages, LogKind::kMessage, all);
  add(trace.counters, Source::kCounters, LogKind::kCounter, all);
  add(trace.samples, Source::kSamples, LogKind::kSample, all);
  add(trace.ftrace_events, Source::kFtrace, LogKind::kFtrace, all);
}

// In a merged trace, what comes from the inputs that have no journal.
void CollectUnjournaled(const Trace& trace, LargeVector<LogEntry>& entries) {
  std::vector<bool> has_journal(trace.processes.size());
  std::vector<bool> is_in_journal(trace.log.size());
  for (const KernelEvent& event : trace.kernel.events) {
    if (event.thread) has_journal[trace.threads[event.thread.index].process.index] = true;
    if (trace.kernel.ActionOf(event) == Action::kMessage) is_in_journal[event.value] = true;
  }
  const auto first = std::ssize(entries);
  CollectTables(trace, entries);
  const auto is_repeated = [&](const LogEntry& entry) -> bool {
    if (entry.source == Source::kMessages) return is_in_journal[entry.row];
    const LogSubject subject = SubjectOf(trace, entry);
    const ProcessId process = subject.thread ? trace.threads[subject.thread.index].process : subject.process;
    return process && has_journal[process.index];
  };
  entries.erase(std::remove_if(entries.begin() + first, entries.end(), is_repeated), entries.end());
}

std::optional<int64_t> ClosedDuration(int64_t dur) { return dur == kOpenDuration ? std::nullopt : std::optional(dur); }

LogSubject SubjectInJournal(const Trace& trace, const KernelEvent& event) {
  const Kernel& kernel = trace.kernel;
  LogSubject subject = {.cpu = {event.cpu}, .thread = event.thread, .object = event.object};
  if (event.object) subject.other = kernel.objects[event.object.index].thread;
  if (kernel.ActionOf(event) == Action::kMessage) subject.channel = trace.log[event.value].channel;
  const bool links_ahead = event.outcome == Outcome::kBlocks || kernel.ActionOf(event) != Action::kReceive;
  if (event.link && links_ahead) subject.dur = kernel.events[event.link.index].ts - event.ts;
  return subject;
}

std::string ListArguments(const Trace& trace, ArgSetId set, const Workers& workers) {
  if (!set) return "";
  const DecodedArguments& decoded = trace.arguments.Decode(workers);
  std::string text;
  for (const Arg& arg : decoded.Of(set)) {
    std::string_view key = decoded.keys[arg.key];
    if (key.starts_with("args.")) key.remove_prefix(5);
    const bool is_pattern =
        (key == "address" || key == "bits" || key == "word") && arg.number() && arg.number()->AsInteger();
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key,
                        is_pattern ? fmt::format("{:#x}", arg.bits) : DisplayValue(arg).value_or("null"));
  }
  return text;
}

std::string DescribeLoss(const Loss& loss) {
  if (!loss.records && !loss.bytes) return loss.reason;
  return fmt::format("{}: {}", loss.reason, loss.records ? Counted(*loss.records, "record") : FormatBytes(*loss.bytes));
}

}  // namespace

LargeVector<LogEntry> CollectLog(const Trace& trace) {
  LargeVector<LogEntry> entries;
  const std::vector<Loss>& losses = trace.ledger.losses;
  // A loss comes after the events at its start, and before those at its end.
  for (uint32_t row = 0; row < losses.size(); ++row) {
    if (!losses[row].from) entries.push_back({losses[row].until.value_or(kUnknownTime), row, Source::kLosses});
  }
  const Kernel& kernel = trace.kernel;
  for (uint32_t row = 0; row < kernel.events.size(); ++row)
    entries.push_back({kernel.events[row].ts, row, Source::kJournal, KindOf(kernel.ActionOf(kernel.events[row]))});
  if (kernel.events.empty()) {
    CollectTables(trace, entries);
  } else if (!trace.source.inputs.empty()) {
    CollectUnjournaled(trace, entries);
  }
  for (uint32_t row = 0; row < losses.size(); ++row) {
    if (const std::optional<int64_t> from = losses[row].from) entries.push_back({*from, row, Source::kLosses});
  }
  RunSort<LogEntry>(entries, [](const LogEntry& a, const LogEntry& b) { return a.ts < b.ts; });
  return entries;
}

LogSubject SubjectOf(const Trace& trace, const LogEntry& entry) {
  const uint32_t row = entry.row;
  switch (entry.source) {
    case Source::kLosses: {
      const Loss& loss = trace.ledger.losses[row];
      return {.cpu = loss.cpu,
              .process = loss.process,
              .thread = loss.thread,
              .dur = loss.from && loss.until ? std::optional(*loss.until - *loss.from) : std::nullopt};
    }
    case Source::kJournal: return SubjectInJournal(trace, trace.kernel.events[row]);
    case Source::kRuns:
      return {
          .cpu = trace.sched[row].cpu, .thread = trace.sched[row].thread, .dur = ClosedDuration(trace.sched[row].dur)};
    case Source::kStates: return {.thread = trace.thread_states[row].waker, .other = trace.thread_states[row].thread};
    case Source::kMessages: return {.thread = trace.log[row].thread, .channel = trace.log[row].channel};
    case Source::kSlices: {
      const Timeline& timeline = trace.TimelineOf(trace.slices.track[row]);
      return {.process = timeline.process, .thread = timeline.thread, .dur = ClosedDuration(trace.slices.dur[row])};
    }
    case Source::kCounters: {
      const Timeline& timeline = trace.TimelineOf(trace.counters[row].track);
      return {.cpu = timeline.cpu, .process = timeline.process};
    }
    case Source::kFtrace: return {.cpu = trace.ftrace_events[row].cpu, .thread = trace.ftrace_events[row].thread};
    case Source::kSamples: return {.cpu = trace.samples[row].cpu, .thread = trace.samples[row].thread};
  }
  return {};
}

std::string NameOf(const Trace& trace, const LogEntry& entry) {
  const uint32_t row = entry.row;
  const auto text = [&](StringId id) { return std::string(trace.dictionary[id]); };
  if (entry.kind == LogKind::kMessage) return text(SubjectOf(trace, entry).channel);
  switch (entry.source) {
    case Source::kLosses: return std::string(Describe(trace.ledger.losses[row].code).name);
    case Source::kJournal: return trace.Describe(trace.kernel.events[row]);
    case Source::kRuns: return "run " + TaskName(trace, trace.sched[row].thread);
    case Source::kStates: return "ready " + TaskName(trace, trace.thread_states[row].thread);
    case Source::kSlices: return text(trace.SliceName(row));
    case Source::kCounters: return text(trace.TimelineOf(trace.counters[row].track).name);
    case Source::kFtrace: return text(trace.ftrace_events[row].name);
    default: return text(trace.samples[row].event);
  }
}

std::string MessageOf(const Trace& trace, const LogEntry& entry, const Workers& workers) {
  const uint32_t row = entry.row;
  const auto arguments = [&](const auto& sets) {
    return trace.has_details ? ListArguments(trace, sets[row], workers) : "";
  };
  switch (entry.source) {
    case Source::kLosses: return DescribeLoss(trace.ledger.losses[row]);
    case Source::kJournal:
      if (entry.kind != LogKind::kMessage) return arguments(trace.kernel.arguments);
      return std::string(trace.dictionary[trace.log[trace.kernel.events[row].value].text]);
    case Source::kMessages: return std::string(trace.dictionary[trace.log[row].text]);
    case Source::kSlices: return arguments(trace.slice_details.arguments);
    case Source::kFtrace: return ListArguments(trace, trace.ftrace_events[row].arguments, workers);
    case Source::kCounters: return trace.counters[row].value.Spell();
    case Source::kSamples: {
      const Sample& sample = trace.samples[row];
      const FrameId leaf = trace.LeafOf(sample.callsite, false);
      const std::string fields = ListArguments(trace, sample.arguments, workers);
      return fields.empty() && leaf ? std::string(trace.dictionary[trace.frames[leaf.index].name]) : fields;
    }
    default: return "";
  }
}

}  // namespace assay
