#pragma once

#include <cstddef>

#include "analysis/selection.h"

namespace assay {

// Adds the tables of latency and misses in the selected SPE records: by function, and by data address.
void AddSpeCosts(const Selection& selection, size_t limit, Report& report);

}  // namespace assay
