#pragma once

#include <string_view>

#include "model/arguments.h"

namespace assay {

// Reports each leaf of a checked JSON value under its path: "args.data.frames[0].url" for the root "args".
// A part that is nested too deeply for its path to be of use is reported whole, as text.
void FlattenJson(std::string_view root, std::string_view json, ArgSink& sink);

}  // namespace assay
