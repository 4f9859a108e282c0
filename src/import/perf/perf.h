#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

namespace assay {

bool LooksLikePerfData(std::string_view head);
std::optional<Trace> ImportPerfData(const ImportJob& job);

}  // namespace assay
