#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

namespace assay {

bool LooksLikeChromeJson(std::string_view head);
std::optional<Trace> ImportChromeJson(const ImportJob& job);

}  // namespace assay
