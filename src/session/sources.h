#pragma once

#include <span>
#include <string>

#include "assay/options.h"
#include "base/workers.h"
#include "model/trace.h"

namespace assay {

// The traces in these files, folders and archives, as one.
Trace LoadSources(std::span<const std::string> paths, const LoadOptions& options, const Workers& workers);

}  // namespace assay
