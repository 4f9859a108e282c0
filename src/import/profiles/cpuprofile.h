#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

// V8's .cpuprofile, as a list of nodes or as the older tree.
namespace assay {

bool LooksLikeCpuProfile(std::string_view head);
std::optional<Trace> ImportCpuProfile(const ImportJob& job);

}  // namespace assay
