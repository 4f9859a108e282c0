#pragma once

#include <string_view>

#include "model/arguments.h"

namespace assay::profiles {

// Reports all of the text as "trace", and each field of "comm=Web Content pid=7" or "fd: 0x1, count: 0x10" by its name.
void DecodeTracepointText(std::string_view text, ArgSink& sink);

}  // namespace assay::profiles
