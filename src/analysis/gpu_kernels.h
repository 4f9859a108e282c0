#pragma once

#include <span>

#include "analysis/gpu_time.h"

namespace assay {

// Adds the tables `kernels` and `launchers`, for the selected names.
void AddKernels(const Selection& selection, std::span<const ClippedWork> work, size_t limit, Report& report);

}  // namespace assay
