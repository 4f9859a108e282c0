#pragma once

#include <optional>

#include "import/apitrace/gl_tracker.h"

namespace assay::apitrace::gl {

// The one that a call such as glColor3f or glMultiTexCoord2f sets.
std::optional<uint32_t> AttributeOf(const Step& step);
// Brings the settings up to date with the current attributes, which change too often to be written out each time.
void ShowCurrentAttributes(Context& context);

}  // namespace assay::apitrace::gl
