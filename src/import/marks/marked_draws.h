#pragma once

#include "model/trace.h"

namespace assay {

// Makes frames and draws of the instants in the category "assay", which the capture library writes, in whatever format
// they come. Without details, the draws have no state.
void AddMarkedDraws(Trace& trace);

// Takes a frame to end wherever a slice whose name ends in "Present" starts. Layers may each report a present, so only
// a process's most frequent name counts.
void AddPresentedFrames(Trace& trace);

}  // namespace assay
