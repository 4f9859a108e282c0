#include "analysis/scope.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/caveats.h"
#include "base/text.h"
#include "base/units.h"

namespace assay {
namespace {

void NoteUnnamedCode(const Trace& trace, const Sampling& sampling, Report& report) {
  if (trace.ledger.findings.Count(Code::kMissingBinary) == 0) return;
  const std::string subject =
      sampling.unnamed > 0 ? fmt::format("{} of {}", FormatCount(sampling.unnamed), Counted(sampling.samples, "sample"))
                           : "some frames";
  report.caveats.push_back(
      {Caveat::Kind::kScope,
       subject + " fell in code with no symbols, shown as [its file]; 'assay verify' says why (missing_binary)"});
}

}  // namespace

Sampling MeasureSampling(const Selection& selection) {
  const Trace& trace = selection.trace();
  Sampling sampling;
  std::vector<int64_t> latest(trace.threads.size(), kUnknownTime);
  LargeVector<int64_t> gaps;
  gaps.reserve(trace.samples.size());
  for (const Sample& sample : trace.samples) {
    if (!selection.Includes(sample)) continue;
    ++sampling.samples;
    if (sample.callsite)
      sampling.unnamed += trace.frames[trace.callsites[sample.callsite.index].frame.index].is_unnamed ? 1 : 0;
    if (!sample.thread) continue;
    const int64_t previous = std::exchange(latest[sample.thread.index], sample.ts);
    if (int64_t gap = 0; previous != kUnknownTime && !__builtin_sub_overflow(sample.ts, previous, &gap))
      gaps.push_back(gap);
  }
  if (const SampleEvent* const event = trace.FindEvent(selection.event())) {
    sampling.declared_interval_ns = event->interval_ns;
    sampling.period = event->period;
    sampling.is_exhaustive = event->is_exhaustive;
  }
  if (!gaps.empty() && !sampling.is_exhaustive) {
    const auto median = gaps.begin() + std::ssize(gaps) / 2;
    std::nth_element(gaps.begin(), median, gaps.end());
    if (*median > 0) sampling.interval_ns = *median;  // Otherwise the times are too coarse to tell.
  }
  return sampling;
}

std::string Sampling::Describe(const Selection& selection) const {
  const std::string_view event = selection.trace().dictionary[selection.event()];
  if (is_exhaustive) return fmt::format("the {} of a hardware trace", event);
  return fmt::format("{}{}, {}", Counted(samples, "sample"), event == "samples" ? "" : " of " + Excerpt(event),
                     interval_ns ? "typically " + FormatDuration(*interval_ns) + " apart" : "at an unknown interval");
}

Report StartReport(const Selection& selection) {
  if (selection.uses_samples()) return StartSampleReport(selection, MeasureSampling(selection));
  Report report;
  report.caveats = selection.Caveats();
  report.facts.AddCell("source", "slices");
  if (const size_t samples = selection.trace().samples.size(); samples > 0)
    report.caveats.push_back(
        {Caveat::Kind::kScope, fmt::format("leaves out {} (see --samples)", Counted(samples, "sample"))});
  return report;
}

Report StartSampleReport(const Selection& selection, const Sampling& sampling) {
  const Trace& trace = selection.trace();
  Report report;
  report.caveats = selection.Caveats();
  std::ranges::copy(SampleCaveats(trace), std::back_inserter(report.caveats));
  report.facts.AddCell("source", "samples");
  report.facts.AddCell("event", selection.event() ? Value(trace.dictionary[selection.event()]) : Value());
  report.facts.AddCell("samples", sampling.samples);
  report.facts.AddCell("unnamed_samples", sampling.unnamed);
  report.facts.AddCell("interval_ns", OrNull(sampling.interval_ns));
  report.facts.AddCell("declared_interval_ns", OrNull(sampling.declared_interval_ns));
  if (sampling.samples == 0) return report;
  NoteUnnamedCode(trace, sampling, report);
  report.caveats.push_back(
      {Caveat::Kind::kScope,
       "from " + sampling.Describe(selection) +
           (sampling.is_exhaustive ? "; weights count them exactly, and a sample is only a batch of them"
            : sampling.period == 1 ? ", where every event was asked for"
                                   : "; shorter work may be invisible")});
  return report;
}

void MarkUnmeasurable(const Selection& selection, Report& report) {
  const Trace& trace = selection.trace();
  const bool has_any = selection.uses_samples() ? !trace.samples.empty() : trace.slices.size() > 0;
  const std::string_view what = selection.uses_samples() ? "samples" : "slices";
  const std::string_view hint = selection.has_names() ? "; --name matches whole names, so try '*part*'" : "";
  MarkUnmeasurable(
      has_any ? fmt::format("no {} match the filters{}", what, hint) : fmt::format("the trace has no {}", what),
      report);
}

void NoteOpenSlices(uint64_t count, Report& report) {
  report.facts.AddCell("open_slices", count);
  if (count == 0) return;
  report.caveats.push_back({Caveat::Kind::kScope,
                            fmt::format("counts {} as running to the end of the trace", Counted(count, "open slice"))});
}

}  // namespace assay
