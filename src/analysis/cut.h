#pragma once

#include "assay/options.h"
#include "base/workers.h"
#include "model/trace.h"

namespace assay {

// Whether the filter leaves anything out.
bool Cuts(const Filter& filter);

// What the filter selects, as a trace of its own with the source's ledger. It shares the arguments of the source,
// which must outlive it.
Trace Cut(const Trace& trace, const Filter& filter, const Workers& workers);

}  // namespace assay
