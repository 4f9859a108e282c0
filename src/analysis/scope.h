#pragma once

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
  std::optional<int64_t> interval_ns;  // The median gap between one thread's samples.

  std::string Describe(const Selection& selection) const;
};
Sampling MeasureSampling(const Selection& selection);

}  // namespace assay
