#pragma once

#include <string_view>

#include "assay/output.h"

namespace assay {

// Throws Error, naming `name`, unless all of `bytes` were written.
void WriteAll(int descriptor, std::string_view bytes, std::string_view name);

}  // namespace assay
