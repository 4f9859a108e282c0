#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/workers.h"
#include "model/builders/timeline_rows.h"
#include "model/trace.h"

// What follows from the rest of a trace: nesting, tracks, and the slice of each sample.
namespace assay {

// The order in which workers should take them. A long one that started last would leave the others idle.
std::vector<uint32_t> LargestFirst(std::span<const Timeline> timelines);

// Nests every timeline's slices, and numbers the tracks. With the origin of each slice, it also reports findings.
Nesting NestTimelines(Trace& trace, std::span<uint64_t> origins, const Workers& workers);

// Completes their self times, once the trace's bounds are known.
void ExtendOpenSlices(std::span<const SliceId> open, Trace& trace);

// Puts them in order of time, and in their slices.
void PlaceSamples(Trace& trace);

// All of the above, for a trace whose other columns and bounds were copied from somewhere.
void Derive(Trace& trace, const Workers& workers);

}  // namespace assay
