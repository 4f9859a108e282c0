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

std::string CountedRows(const Selection& selection, uint64_t rows) {
  return Counted(rows, selection.is_summed() ? "record" : "sample");
}

// Such as "sampled every 10.0 ms". Empty if the producer does not say.
std::string DescribePeriod(const Selection& selection, const Sampling& sampling) {
  if (sampling.declared_interval_ns) return "sampled every " + FormatDuration(*sampling.declared_interval_ns);
  if (sampling.period.value_or(1) == 1) return "";
  return fmt::format("sampled every {} {}", FormatCount(*sampling.period),
                     selection.Unit().empty() ? "events" : Printable(selection.Unit()));
}

std::string_view LimitOfSampling(const Selection& selection, const Sampling& sampling) {
  if (sampling.is_exhaustive) return "; weights count them exactly, and a sample is only a batch of them";
  if (sampling.period == 1) return ", where every event was asked for";
  return selection.is_summed() ? "; what is rare may be invisible" : "; shorter work may be invisible";
}

void NoteUnnamedCode(const Selection& selection, const Sampling& sampling, Report& report) {
  if (selection.trace().ledger.findings.Count(Code::kMissingBinary) == 0) return;
  const std::string subject = sampling.unnamed > 0 ? fmt::format("{} of {}", FormatCount(sampling.unnamed),
                                                                 CountedRows(selection, sampling.samples))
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
    sampling.negative += sample.weight < 0 ? 1 : 0;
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
  const std::string rows = CountedRows(selection, samples) + (event == "samples" ? "" : " of " + Excerpt(event));
  if (selection.is_summed()) {
    const std::string sampled = DescribePeriod(selection, *this);
    const std::string_view unit = selection.Unit();
    return fmt::format("{}, each a stack's sum{}{}", rows, unit.empty() ? "" : " in " + Printable(unit),
                       sampled.empty() ? "" : ", " + sampled);
  }
  return fmt::format("{}, {}", rows,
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
  report.facts.AddCell("is_summed", selection.is_summed());
  report.facts.AddCell("unit", selection.Unit().empty() ? Value() : Value(selection.Unit()));
  report.facts.AddCell("unnamed_samples", sampling.unnamed);
  report.facts.AddCell("interval_ns", OrNull(sampling.interval_ns));
  report.facts.AddCell("declared_interval_ns", OrNull(sampling.declared_interval_ns));
  if (sampling.samples == 0) return report;
  NoteUnnamedCode(selection, sampling, report);
  report.caveats.push_back({Caveat::Kind::kScope, fmt::format("from {}{}", sampling.Describe(selection),
                                                              LimitOfSampling(selection, sampling))});
  if (sampling.negative > 0) {
    report.caveats.push_back({Caveat::Kind::kScope,
                              fmt::format("the weight is negative in {}; shares are of all weights without their signs",
                                          CountedRows(selection, sampling.negative))});
  }
  return report;
}

void MarkUnmeasurable(const Selection& selection, Report& report) {
  const Trace& trace = selection.trace();
  const bool has_any = selection.uses_samples() ? !trace.samples.empty() : trace.slices.size() > 0;
  const std::string_view what = selection.uses_samples() ? "samples" : "slices";
  const auto is_included = [&](const Sample& sample) { return selection.Includes(sample); };
  const auto has_weight = [&](const Sample& sample) { return is_included(sample) && !selection.IsVacant(sample); };
  if (selection.uses_samples() && std::ranges::any_of(trace.samples, is_included) &&
      std::ranges::none_of(trace.samples, has_weight))
    return MarkUnmeasurable(fmt::format("every value of {} is 0", Excerpt(trace.dictionary[selection.event()])),
                            report);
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
