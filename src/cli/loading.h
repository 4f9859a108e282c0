#pragma once

#include <string>
#include <vector>

#include "assay/session.h"

namespace assay::cli {

// With a progress bar, if there is a terminal for it.
Session Load(const std::vector<std::string>& paths, LoadOptions options);

}  // namespace assay::cli
