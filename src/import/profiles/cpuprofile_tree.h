#pragma once

#include "import/chrome_json/v8_profiles.h"
#include "import/json/scanner.h"

namespace assay::profiles {

// Reads the "head" of the older .cpuprofile, in which each node holds its children. `start` is the input's first byte.
// Returns false where the text is cut or malformed, and keeps the nodes before that.
bool ReadNodeTree(JsonScanner& scanner, const char* start, chrome_json::V8Piece& piece, TraceBuilder& builder);

}  // namespace assay::profiles
