#pragma once

#include <optional>
#include <string_view>

#include "import/importer.h"

// pprof's profile.proto.
namespace assay {

bool LooksLikePprof(std::string_view head);
std::optional<Trace> ImportPprof(const ImportJob& job);

}  // namespace assay
