#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "assay/report.h"
#include "model/trace.h"

namespace assay {

Caveat AsCaveat(const Finding& finding);

// Gives the report that verdict, and a note with the reason.
void MarkUnmeasurable(std::string_view reason, Report& report);

// What a trace lost or contradicts, as far as it bears on the times from `from` to before `until`.
std::vector<Caveat> LossCaveats(const Trace& trace, int64_t from = kUnknownTime, int64_t until = kEndOfTime);

// The warnings that limit what samples can say.
std::vector<Caveat> SampleCaveats(const Trace& trace);

// Likewise for what runs on a CPU, and a kernel's events, can say.
std::vector<Caveat> SchedulingCaveats(const Trace& trace);

// "ns" or "ticks".
std::string_view TimeUnit(const Trace& trace);

// A query may be about anything.
std::vector<Caveat> QueryCaveats(const Trace& trace);

// Adds what holds for every result: how the trace was put together, and what its times are.
Report WithSource(const Trace& trace, Report report);

}  // namespace assay
