#pragma once

#include <string_view>

#include "base/cpu.h"
#include "model/arguments.h"

namespace assay {

// Reports each leaf of a checked JSON value under its path: "args.data.frames[0].url" for the root "args".
// A part that is nested too deeply for its path to be of use is reported whole, as text.
void FlattenJson(std::string_view root, std::string_view json, ArgSink& sink);

// The same for one thread that wants only one path, and is several times faster. Other paths may be reported too.
// The values must lie in an Arena.
ArgDecoder MakePathFlattener(std::string_view root, std::string_view path, SimdLevel simd);

}  // namespace assay
