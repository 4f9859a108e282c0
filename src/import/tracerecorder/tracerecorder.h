#pragma once

#include <optional>

#include "import/importer.h"

namespace assay {

// A recording may lie anywhere in a dump of memory, so only a search of all the input can tell whether it has one.
std::optional<Trace> ImportTraceRecorder(const ImportJob& job);

}  // namespace assay
