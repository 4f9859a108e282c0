#include "analysis/scope.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace assay {

Sampling MeasureSampling(const Selection& selection) {
  const Trace& trace = selection.trace();
  Sampling sampling;
  std::vector<int64_t> latest(trace.threads.size(), kUnknownTime);
  std::vector<int64_t> gaps;
  for (const Sample& sample : trace.samples) {
    if (!selection.Includes(sample)) continue;
    ++sampling.samples;
    if (!sample.thread) continue;
    const int64_t previous = std::exchange(latest[sample.thread.index], sample.ts);
    if (int64_t gap = 0; previous != kUnknownTime && !__builtin_sub_overflow(sample.ts, previous, &gap))
      gaps.push_back(gap);
  }
  if (!gaps.empty()) {
    const auto median = gaps.begin() + std::ssize(gaps) / 2;
    std::nth_element(gaps.begin(), median, gaps.end());
    sampling.interval_ns = *median;
  }
  return sampling;
}

std::string Sampling::Describe(const Selection& selection) const {
  const std::string_view event = selection.trace().dictionary[selection.event()];
  return fmt::format("{}{}, {}", Counted(samples, "sample"), event == "samples" ? "" : " of " + Excerpt(event),
                     interval_ns ? "typically " + FormatDuration(*interval_ns) + " apart" : "at an unknown interval");
}

Report StartReport(const Selection& selection) {
  const Trace& trace = selection.trace();
  Report report;
  report.caveats = selection.Caveats();
  report.facts.AddCell("source", selection.uses_samples() ? "samples" : "slices");
  if (!selection.uses_samples()) {
    if (!trace.samples.empty()) {
      report.caveats.push_back({Caveat::Kind::kScope,
                                fmt::format("leaves out {} (see --samples)", Counted(trace.samples.size(), "sample"))});
    }
    return report;
  }
  const Sampling sampling = MeasureSampling(selection);
  report.facts.AddCell("event", selection.event() ? Value(trace.dictionary[selection.event()]) : Value());
  report.facts.AddCell("samples", sampling.samples);
  report.facts.AddCell("interval_ns", OrNull(sampling.interval_ns));
  if (sampling.samples > 0) {
    report.caveats.push_back(
        {Caveat::Kind::kScope, "from " + sampling.Describe(selection) + "; shorter work may be invisible"});
  }
  return report;
}

void MarkUnmeasurable(const Selection& selection, Report& report) {
  const Trace& trace = selection.trace();
  const bool has_any = selection.uses_samples() ? !trace.samples.empty() : trace.slices.size() > 0;
  const std::string_view what = selection.uses_samples() ? "samples" : "slices";
  report.verdict = Verdict::kUnmeasurable;
  const std::string_view hint = selection.has_names() ? "; --name matches whole names, so try '*part*'" : "";
  report.caveats.push_back(
      {Caveat::Kind::kScope, has_any ? fmt::format("unmeasurable: no {} match the filters{}", what, hint)
                                     : fmt::format("unmeasurable: the trace has no {}", what)});
}

void NoteOpenSlices(uint64_t count, Report& report) {
  report.facts.AddCell("open_slices", count);
  if (count == 0) return;
  report.caveats.push_back({Caveat::Kind::kScope,
                            fmt::format("counts {} as running to the end of the trace", Counted(count, "open slice"))});
}

}  // namespace assay
