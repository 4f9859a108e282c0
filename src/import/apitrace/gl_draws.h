#pragma once

#include "import/apitrace/gl_resources.h"

namespace assay::apitrace::gl {

// What a draw would see now, but for its own arguments and data.
struct Sight {
  StateId shaders;
  StateId uniforms;
  Resources resources;
  StateId state;
  StringId label;
};

Sight Look(const Step& step, bool uses_arrays);
void AddDraw(const Step& step, const Sight& sight, StateId arguments, int64_t count = kUnknownTime);
// The function and those of its arguments that are neither names nor data.
StateId ArgumentState(const Step& step);

}  // namespace assay::apitrace::gl
