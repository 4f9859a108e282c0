#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/cpu_time.h"
#include "analysis/name_totals.h"
#include "analysis/scope.h"
#include "analysis/trust.h"
#include "base/text.h"
#include "base/units.h"

namespace assay {
namespace {

// Together these keep the summary to one screen.
constexpr size_t kFindingLines = 4;
constexpr size_t kThreadRows = 5;
constexpr size_t kNameRows = 10;

void AddContents(const Trace& trace, Report& report) {
  const bool has_time = !trace.bounds.empty();
  const Int128 duration = Int128{trace.bounds.end} - trace.bounds.start;
  report.facts.AddCell("start_ns", has_time ? Value(trace.bounds.start) : Value());
  report.facts.AddCell("end_ns", has_time ? Value(trace.bounds.end) : Value());
  report.facts.AddCell("duration_ns", has_time ? Value(duration) : Value());
  report.facts.AddCell("time_unit", TimeUnit(trace));
  report.facts.AddCell("clock_offset_ns", OrNull(trace.clock_offset_ns));

  std::vector<std::string> parts;
  if (has_time) parts.push_back(trace.FormatTime(duration));
  const auto count = [&](size_t rows, std::string_view key, std::string_view singular, std::string_view plural = {}) {
    report.facts.AddCell(std::string(key), rows);
    if (rows > 0) parts.push_back(Counted(rows, singular, plural));
  };
  count(trace.processes.size(), "counts.processes", "process", "processes");
  count(trace.threads.size(), "counts.threads", "thread");
  count(trace.slices.size(), "counts.slices", "slice");
  count(trace.counters.size(), "counts.counters", "counter value");
  count(trace.flows.size(), "counts.flows", "flow");
  const bool is_summed =
      !trace.sample_events.empty() && std::ranges::all_of(trace.sample_events, &SampleEvent::is_summed);
  count(trace.samples.size(), "counts.samples", is_summed ? "summed value" : "sample");
  uint64_t calls = 0;
  for (const CallCount& function : trace.graphics.calls) calls += function.calls;
  count(calls, "calls", "call");
  count(trace.graphics.frames.size(), "frames", "frame");
  count(trace.graphics.draws.size(), "draws", "draw");
  count(trace.sched.size(), "sched_slices", "run on a CPU", "runs on a CPU");
  count(trace.log.size(), "messages", "message");
  count(trace.aux_streams.size(), "aux_streams", "hardware-trace stream");
  report.overview.push_back(
      {.label = "Holds", .text = parts.empty() ? "nothing" : fmt::to_string(fmt::join(parts, " · "))});

  const auto& skipped = trace.ledger.skipped_by_kind;
  if (skipped.empty()) return;
  const auto largest = std::max_element(skipped.begin(), skipped.end(),
                                        [](const auto& a, const auto& b) { return a.second.bytes < b.second.bytes; });
  const std::string others = skipped.size() > 1 ? ", and " + Counted(skipped.size() - 1, "other kind") : "";
  report.overview.push_back({.label = "Skipped", .text = DescribeSkipped(largest->first, largest->second) + others});
}

void AddTrust(const Trace& trace, Report& report) {
  report.overview.push_back(VerdictLine(trace, {}, report.verdict.value_or(Verdict::kUnmeasurable)));
  const std::span<const Finding> findings = trace.ledger.findings.all();
  const size_t shown = findings.size() > kFindingLines ? kFindingLines - 1 : findings.size();
  for (const Finding& finding : findings.first(shown)) report.overview.push_back(FindingLine(finding, {}));
  if (shown < findings.size())
    report.overview.push_back({.text = fmt::format("and {} more kinds of finding", findings.size() - shown)});
  report.tables.push_back(FindingsTable(trace.ledger.findings));
}

Table BusiestThreads(const Selection& selection, std::vector<TimelineTotal> timelines) {
  const Trace& trace = selection.trace();
  std::erase_if(timelines, [&](const TimelineTotal& each) {
    return !trace.timelines[each.timeline.index].thread || each.busy == 0;
  });
  std::stable_sort(timelines.begin(), timelines.end(), [](const auto& a, const auto& b) { return a.busy > b.busy; });
  timelines.resize(std::min(timelines.size(), kThreadRows));

  Table table("busiest_threads", {{"thread", "Thread", Style::kName},
                                  {"process", "Process", Style::kName},
                                  {"busy_ns", "Busy", Style::kDuration},
                                  {"share", "Of the time", Style::kShare},
                                  {"slices", "Slices", Style::kCount}});
  table.title = "Busiest threads";
  const Int128 window = Int128{selection.window().end} - selection.window().start;
  for (const TimelineTotal& total : timelines) {
    const Timeline& timeline = trace.timelines[total.timeline.index];
    table.AddRow({trace.Describe(timeline.thread), trace.Describe(timeline.process), total.busy,
                  Share(total.busy, window), total.slices});
  }
  return table;
}

Table MostSampledThreads(const Selection& selection, size_t rows) {
  const Trace& trace = selection.trace();
  struct Sampled {
    ThreadId thread;
    uint64_t samples = 0;
    Int128 weight = 0;
  };
  std::vector<Sampled> threads(trace.samples.empty() ? 0 : trace.threads.size());
  Int128 all_weight = 0;
  for (const Sample& sample : trace.samples) {
    if (!sample.thread || !selection.Includes(sample)) continue;
    Sampled& sampled = threads[sample.thread.index];
    sampled = {sample.thread, sampled.samples + 1, sampled.weight + sample.weight};
    all_weight += sample.weight;
  }
  std::erase_if(threads, [](const Sampled& each) { return each.samples == 0; });
  std::stable_sort(threads.begin(), threads.end(), [](const auto& a, const auto& b) { return a.weight > b.weight; });
  threads.resize(std::min(threads.size(), rows));

  Table table("sampled_threads", {{"thread", "Thread", Style::kName},
                                  {"process", "Process", Style::kName},
                                  {"weight"},
                                  {"share", "Share", Style::kShare},
                                  {"samples", "Samples", Style::kCount}});
  table.title = "Busiest threads";
  for (const auto& [thread, samples, weight] : threads) {
    table.AddRow({trace.Describe(thread), trace.Describe(trace.threads[thread.index].process), weight,
                  Share(weight, all_weight), samples});
  }
  return table;
}

Table LongestRunningThreads(const Selection& selection, size_t rows) {
  const Trace& trace = selection.trace();
  const CpuTime time = SumCpuTime(selection);
  std::vector<ThreadId> threads;
  for (size_t index = 0; index < time.threads.size(); ++index) {
    if (time.threads[index].running > 0 && trace.threads[index].role != ThreadRole::kIdle)
      threads.push_back(ThreadId::At(index));
  }
  std::ranges::stable_sort(threads, std::greater(),
                           [&](ThreadId thread) { return time.threads[thread.index].running; });
  threads.resize(std::min(threads.size(), rows));

  Table table("running_threads", {{"thread", "Thread", Style::kName},
                                  {"running_ns", "Running", Style::kDuration},
                                  {"share", "Of a CPU", Style::kShare},
                                  {"switch_ins", "Switch-ins", Style::kCount}});
  table.title = "Busiest threads";
  for (const ThreadId thread : threads) {
    const CpuTime::OfThread& each = time.threads[thread.index];
    table.AddRow({trace.Describe(thread), each.running, Share(each.running, time.known), each.switch_ins});
  }
  return table;
}

// Shown only if there is a choice.
Table EventTable(const Trace& trace, bool is_summed) {
  struct Sum {
    uint64_t samples = 0;
    Int128 weight = 0;
  };
  std::map<StringId, Sum> by_id;
  for (const Sample& sample : trace.samples) {
    Sum& sum = by_id[sample.event];
    sum = {sum.samples + 1, sum.weight + sample.weight};
  }
  std::map<std::string_view, Sum> by_name;
  for (const auto& [event, sum] : by_id) by_name[trace.dictionary[event]] = sum;
  const bool is_shown = by_name.size() > 1 && by_name.size() <= kNameRows;
  Table table("events", {{"name", is_shown ? "Event" : "", Style::kName},
                         {"samples",
                          !is_shown   ? ""
                          : is_summed ? "Records"
                                      : "Samples",
                          Style::kCount},
                         {"weight", is_shown ? "Weight" : "", Style::kCount}});
  table.title = "Events, which are never added together";
  for (const auto& [name, sum] : by_name) table.AddRow({name, sum.samples, sum.weight});
  return table;
}

Table Hottest(const Trace& trace, const Totals& totals, size_t rows, Table table) {
  for (const NameTotal& sums : std::span(totals.names).first(std::min(rows, totals.names.size()))) {
    if (sums.count == 0) continue;  // Only a caller.
    table.AddRow({NameCell(trace, sums.name), sums.self, Share(sums.self, totals.all_self), sums.count});
  }
  return table;
}

// Returns whether there are any.
bool AddHotSpots(const Selection& selection, const Workers& workers, Report& report) {
  const Trace& trace = selection.trace();
  const Totals slices = selection.uses_samples() ? Totals{} : SumSlices(selection, workers, kNameRows);
  const bool inlined = CountsInlinedFrames(trace);
  const Totals samples = trace.samples.empty() ? Totals{} : SumSamples(selection, Weight::kPeriod, inlined, kNameRows);
  const bool by_weight = selection.is_summed();
  const Sampling sampling = MeasureSampling(selection);
  const size_t rows = slices.names.empty() || samples.names.empty() ? kNameRows : kNameRows / 2;

  report.tables.push_back(EventTable(trace, selection.is_summed()));
  // One of these three has rows. A slice may be a wait, so runs on a CPU are the better measure.
  report.tables.push_back(LongestRunningThreads(selection, trace.samples.empty() ? kThreadRows : 0));
  const bool has_runs = report.tables.back().size() > 0;
  report.tables.push_back(BusiestThreads(selection, has_runs ? std::vector<TimelineTotal>() : slices.timelines));
  report.tables.push_back(MostSampledThreads(selection, report.tables.back().size() == 0 ? kThreadRows : 0));
  report.tables.push_back(Hottest(trace, slices, rows,
                                  Table("hottest_slices", {{"name", "Name", Style::kName},
                                                           {"self_ns", "Self", Style::kDuration},
                                                           {"self_share", "Share", Style::kShare},
                                                           {"count", "Count", Style::kCount}})));
  report.tables.back().title =
      trace.source.format == "tracerecorder" ? "Kernel calls, by time blocked" : "Hottest slices, by self time";
  report.tables.push_back(Hottest(
      trace, samples, rows,
      Table("hottest_functions", {{"name", "Function", Style::kName},
                                  WeightField("self_weight",
                                              sampling.is_exhaustive ? "Count"
                                              : by_weight            ? "Self"
                                                                     : "",
                                              selection.Unit()),
                                  {"self_share", "Share", Style::kShare},
                                  {"count", sampling.is_exhaustive || by_weight ? "" : "Samples", Style::kCount}})));
  report.facts.AddCell("interval_ns", OrNull(sampling.interval_ns));
  report.tables.back().title = "Hottest functions, in " + sampling.Describe(selection);

  uint64_t open = 0;
  for (const NameTotal& sums : slices.names) open += sums.open;
  NoteOpenSlices(open, report);
  const bool has_any = !slices.names.empty() || !samples.names.empty();
  if (!has_any && (trace.slices.size() > 0 || !trace.samples.empty())) {
    report.caveats.push_back(
        {Caveat::Kind::kScope, fmt::format("nothing in {} matches the filters", trace.source.name)});
  }
  return has_any;
}

void Suggest(const Selection& selection, bool has_hot_spots, Report& report) {
  const Trace& trace = selection.trace();
  if (report.verdict == Verdict::kFail) report.suggestions.push_back({"verify", "", "what is wrong, and where"});
  if (!trace.aux_streams.empty()) report.suggestions.push_back({"aux", "", "the hardware trace, and what it lost"});
  if (trace.source.has_gpu_work) report.suggestions.push_back({"gpu", "", "compute, communication and idle time"});
  if (!trace.graphics.frames.empty()) report.suggestions.push_back({"frames", "", "frame times and hitches"});
  if (!trace.graphics.draws.empty()) {
    report.suggestions.push_back({"draws", "--at 0", "everything that one draw saw"});
    report.suggestions.push_back(
        {"replay", "", "a digest of the draws, or with a second capture, the first that differs"});
  }
  if (!trace.causality.causes.empty())
    report.suggestions.push_back({"critical-path", "", "what each epoch waited for"});
  if (!trace.sched.empty()) report.suggestions.push_back({"sched", "", "CPU share, latency and blocking by task"});
  if (!trace.kernel.events.empty()) {
    report.suggestions.push_back({"log", "", "every event, in order"});
  } else if (has_hot_spots) {
    const bool has_both = !selection.uses_samples() && !trace.samples.empty();
    report.suggestions.push_back(
        {"top", "", selection.uses_samples() ? "every function, with totals" : "every name, with percentiles"});
    report.suggestions.push_back(
        {"flame", has_both ? "--samples -o flame.svg" : "-o flame.svg", "a flame graph to zoom and search"});
  }
  if (report.suggestions.size() < 3 && !trace.empty()) report.suggestions.push_back({"query", "", "a SQL shell"});
}

}  // namespace

Report Summarise(const Trace& trace, const Filter& filter, const Workers& workers) {
  const Selection selection(trace, filter);
  Report report = Judge(trace, {});
  report.main_table = "facts";
  const std::vector<Caveat> caveats = selection.Caveats();
  report.caveats.insert(report.caveats.begin(), caveats.begin(), caveats.end());
  AddContents(trace, report);
  AddTrust(trace, report);
  if ((filter.from || filter.until) && !selection.window().empty()) {
    const auto offset = [&](int64_t ts) { return trace.FormatTime(Int128{ts} - trace.bounds.start); };
    report.overview.push_back({.label = "Window",
                               .text = fmt::format("from {} to {}, in the tables below",
                                                   offset(selection.window().start), offset(selection.window().end))});
  }
  Suggest(selection, AddHotSpots(selection, workers, report), report);
  return report;
}

}  // namespace assay
