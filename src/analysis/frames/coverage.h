#pragma once

#include <initializer_list>

#include "analysis/frames/draw_keys.h"
#include "assay/report.h"
#include "model/trace.h"

namespace assay {

// The levels of which the capture says next to nothing.
LevelSet BlindLevels(const Trace& trace);

// Says what a result about these levels covers: the tables "coverage" and "unmodelled", and a caveat for each gap.
// Returns the same in a few words.
std::string AddCoverage(std::initializer_list<const Trace*> traces, LevelSet levels, Report& report);

}  // namespace assay
