#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

namespace assay {

bool LooksLikePerfetto(std::string_view head);
std::optional<Trace> ImportPerfetto(const ImportJob& job);

}  // namespace assay
