#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

namespace assay {

bool LooksLikeKatra(std::string_view head);
std::optional<Trace> ImportKatra(const ImportJob& job);

}  // namespace assay
