#pragma once

#include <string>

#include "assay/report.h"
#include "model/trace.h"

namespace assay {

// Has apitrace draw both captures, and adds what it finds to the report of their comparison. Other pixels make the
// verdict divergent, and pixels that cannot be told keep it from being same. Throws Error if it cannot be run on them.
void ComparePixels(const Trace& a, const Trace& b, const std::string& image_folder, Report& report);

}  // namespace assay
