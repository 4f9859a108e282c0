#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

namespace assay {

// True as well for GFXReconstruct's binary and indented forms, which the importer refuses with advice.
bool LooksLikeGfxReconstruct(std::string_view head);

// Reads the JSON lines that `gfxrecon-convert` makes of a Vulkan capture.
std::optional<Trace> ImportGfxReconstruct(const ImportJob& job);

}  // namespace assay
