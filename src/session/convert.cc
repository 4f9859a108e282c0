#include "session/convert.h"

#include <fmt/core.h>
#include <unistd.h>

#include <functional>
#include <memory>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/caveats.h"
#include "analysis/cut.h"
#include "analysis/scope.h"
#include "assay/error.h"
#include "base/output_file.h"
#include "base/units.h"
#include "export/convert/gzip.h"
#include "export/convert/target.h"
#include "export/convert/writers.h"
#include "export/folded.h"
#include "store/store.h"

namespace assay {
namespace {

using convert::Job;
using convert::Target;

// How one trace goes to one target.
struct Plan {
  Report report;  // Unmeasurable if there is nothing to write.
  std::function<void(Job&)> write;
};

Plan PlanTimelines(const Trace& trace, bool fits, void (*write)(Job&)) {
  Plan plan = {{.caveats = QueryCaveats(trace)}, write};
  if (fits) return plan;
  const bool is_profile = !trace.samples.empty() && trace.samples.back().ts == kUnknownTime;
  MarkUnmeasurable(is_profile ? "the samples have no times, which this format needs; try pprof"
                              : "the trace has nothing that this format can hold",
                   plan.report);
  return plan;
}

// The filter without the parts that cut.
Filter ChoiceOf(const Filter& filter) {
  return {.tracks = filter.tracks, .samples = filter.samples, .event = filter.event};
}

convert::Profile ProfileOf(const Selection& selection, Weight weight) {
  if (!selection.uses_samples()) return {.timelines = selection.timelines()};
  if (!selection.event()) return {};
  return {{}, {selection.event()}, selection.event(), selection.CountsRows(weight)};
}

Plan PlanProfile(const Trace& trace, TargetFormat format, const ConvertOptions& options) {
  const Selection selection(trace, ChoiceOf(options.filter), options.weight);
  convert::Profile profile = ProfileOf(selection, options.weight);
  const bool is_pprof = format == TargetFormat::kPprof;
  // Where counts are a kind of their own, --weight count picks a kind, as --event does.
  const bool picks_kind = options.filter.event || (options.weight == Weight::kCount && selection.is_summed());
  const bool takes_all_kinds = is_pprof && profile.default_event && !picks_kind;
  if (takes_all_kinds) profile.events = convert::SampleKinds(trace);

  Plan plan = {{.caveats = takes_all_kinds ? QueryCaveats(trace) : StartReport(selection).caveats}};
  if (profile.timelines.empty() && profile.events.empty()) {
    MarkUnmeasurable(selection, plan.report);
  } else if (!profile.HasWeight(trace)) {
    MarkUnmeasurable("nothing that was selected takes any time", plan.report);
  }
  plan.write = [profile = std::move(profile), is_pprof](Job& job) {
    is_pprof ? WritePprof(job, profile) : WriteSpeedscope(job, profile);
  };
  return plan;
}

Plan PlanFolded(const Trace& trace, const ConvertOptions& options) {
  const Filter choice = ChoiceOf(options.filter);
  Filter focus = choice;
  focus.names = options.filter.names;
  const auto folded = std::make_shared<FoldedStacks>(Fold(trace, {focus, options.weight}));
  return {{.verdict = folded->report.verdict, .caveats = folded->report.caveats},
          [folded, profile = ProfileOf(Selection(trace, choice, options.weight), options.weight)](Job& job) {
            WriteFolded(folded->tree, job.sink);
            CountSums(job.trace, profile, job.tally);
          }};
}

Plan MakePlan(const Trace& trace, const Target& target, const ConvertOptions& options) {
  if (trace.empty() && !trace.source.cuts.empty()) {
    Plan plan;
    MarkUnmeasurable("nothing matches the filters", plan.report);
    return plan;
  }
  switch (target.format) {
    case TargetFormat::kPerfetto: return PlanTimelines(trace, convert::FitsPerfetto(trace), convert::WritePerfetto);
    case TargetFormat::kPprof:
    case TargetFormat::kSpeedscope: return PlanProfile(trace, target.format, options);
    case TargetFormat::kFolded: return PlanFolded(trace, options);
    case TargetFormat::kChromeJson:
      return PlanTimelines(trace, convert::FitsChromeJson(trace), convert::WriteChromeJson);
    default: return PlanTimelines(trace, true, nullptr);
  }
}

// Returns the size of the output.
uint64_t Deliver(const std::string& path, const Target& target, const std::function<void(const Sink&)>& write) {
  uint64_t size = 0;
  const auto fill = [&](const Sink& file) {
    const Sink counted = [&](std::string_view bytes) {
      size += bytes.size();
      file(bytes);
    };
    target.is_gzipped ? convert::WriteGzipped(counted, write) : write(counted);
  };
  if (path == "-") {
    fill([](std::string_view bytes) { WriteAll(STDOUT_FILENO, bytes, "standard output"); });
  } else {
    WriteFile(path, fill);
  }
  return size;
}

void NoteWhatStaysBehind(const Trace& trace, const Target& target, const convert::Tally& tally, Report& report) {
  const auto note = [&](std::string text) { report.caveats.push_back({Caveat::Kind::kScope, std::move(text)}); };
  if (target.format == TargetFormat::kPerfetto && tally.time_shift != 0) {
    note(fmt::format("all times are {} {} later, as Perfetto drops negative ones", FormatCount(tally.time_shift),
                     TimeUnit(trace)));
  }
  if (trace.is_in_ticks) note("a viewer may show a tick as a nanosecond");
  const Ledger& ledger = trace.ledger;
  if (ledger.records.skipped > 0) {
    note(fmt::format("leaves out {} that Assay skips when it reads the source; 'assay verify' lists them",
                     Counted(ledger.records.skipped, "record")));
  }
  if (!ledger.findings.all().empty() || !ledger.losses.empty()) {
    note(
        "the source's findings and losses are not carried over, so the output may look whole where it is not; "
        "'assay verify' on the source lists them");
  }
}

Report Write(const Trace& trace, const Workers& workers, const std::string& path, const Target& target,
             const ConvertOptions& options) {
  Plan plan = MakePlan(trace, target, options);
  Report& report = plan.report;
  const bool writes = report.verdict != Verdict::kUnmeasurable;
  const bool is_stored = target.format == TargetFormat::kStored;

  convert::Tally tally;
  const auto write = [&](const Sink& sink) {
    Job job(trace, workers, sink);
    plan.write(job);
    tally = job.tally;
  };
  if (writes && is_stored) tally.WroteAll(trace);
  const uint64_t size = !writes ? 0 : is_stored ? store::Write(trace, path, workers) : Deliver(path, target, write);

  report.facts.AddCell("output", writes ? Value(path) : Value());
  report.facts.AddCell("format", target.name());
  report.facts.AddCell("compression", target.is_gzipped ? Value(std::string_view("gzip")) : Value());
  report.facts.AddCell("bytes", writes ? Value(size) : Value());
  report.facts.AddCell("time_shift_ns", tally.time_shift);
  tally.AddTo(trace, report);
  if (writes) {
    report.overview.push_back(
        {"Wrote", path, fmt::format("{}{}, {}", target.name(), target.is_gzipped ? ", gzip" : "", FormatBytes(size))});
    if (!is_stored) NoteWhatStaysBehind(trace, target, tally, report);
  }
  return WithSource(trace, std::move(report));
}

}  // namespace

Report ConvertTrace(const Trace& trace, const Workers& workers, const std::string& path,
                    const ConvertOptions& options) {
  const Target target = convert::ResolveTarget(path, options.to);
  // A profile makes its own choice of tracks and samples.
  Filter filter = options.filter;
  if (target.is_profile()) filter = {filter.from, filter.until, filter.processes, filter.threads, filter.names};
  if (!Cuts(filter)) return Write(trace, workers, path, target, options);
  return Write(Cut(trace, filter, workers), workers, path, target, options);
}

}  // namespace assay
