#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

// Folded stacks: "main;parse;read 12".
namespace assay {

bool LooksLikeFoldedStacks(std::string_view head);
std::optional<Trace> ImportFoldedStacks(const ImportJob& job);

}  // namespace assay
