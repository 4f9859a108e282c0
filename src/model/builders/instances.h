#pragma once

#include "model/trace.h"

namespace assay {

// Finds instances in the threads' states, for a kernel that says no more than Linux does. One lasts from a wake-up to
// the next sleep; an uninterruptible wait is a part of it.
void FindInstances(Trace& trace);

}  // namespace assay
