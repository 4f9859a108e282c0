#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

// What `perf script` prints.
namespace assay {

bool LooksLikePerfScript(std::string_view head);
std::optional<Trace> ImportPerfScript(const ImportJob& job);

}  // namespace assay
