#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

namespace assay {

bool LooksLikeApitrace(std::string_view head);
std::optional<Trace> ImportApitrace(const ImportJob& job);

}  // namespace assay
