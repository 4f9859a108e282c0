#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "model/builders/trace_builder.h"

namespace assay {

// Gives an event's offset in the input, and its encoded arguments. Called from any thread.
using CausalDetails = std::function<uint64_t(size_t event, std::string& arguments)>;

// Makes a slice of each event of `Trace::causality` and a flow of each cause, and finishes the trace.
Trace FinishWithCausalTimelines(TraceBuilder&& builder, const Workers& workers, const CausalDetails& details);

}  // namespace assay
