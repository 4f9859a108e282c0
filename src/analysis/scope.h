#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "analysis/selection.h"

// What every analysis says about the limits of its result.
namespace assay {

// A report with the selection's caveats and, for samples, their kind, number and interval.
Report StartReport(const Selection& selection);

// Says why there is nothing to measure, and sets the verdict.
void MarkUnmeasurable(const Selection& selection, Report& report);

void NoteOpenSlices(uint64_t count, Report& report);

struct Sampling {
  uint64_t samples = 0;
  uint64_t negative = 0;               // Those that weigh less than nothing, as in a difference of two profiles.
  uint64_t unnamed = 0;                // Those in code that has no symbol.
  std::optional<int64_t> interval_ns;  // The median gap between one thread's samples.
  std::optional<int64_t> declared_interval_ns;
  std::optional<uint64_t> period;
  bool is_exhaustive = false;

  // What is shorter than this can be missed altogether.
  std::optional<int64_t> Horizon() const { return std::max(interval_ns, declared_interval_ns); }
  std::string Describe(const Selection& selection) const;
};
Sampling MeasureSampling(const Selection& selection);

// As StartReport, for a selection of samples that has been measured.
Report StartSampleReport(const Selection& selection, const Sampling& sampling);

}  // namespace assay
