#pragma once

#include "import/apitrace/gl_tracker.h"

namespace assay::apitrace::gl {

// Adds a call to the display list that is open.
void Compile(const Step& step);

}  // namespace assay::apitrace::gl
