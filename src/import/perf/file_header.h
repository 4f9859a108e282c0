#pragma once

#include <bit>
#include <optional>
#include <string_view>

#include "base/seekable_file.h"
#include "import/perf/events.h"
#include "import/perf/features.h"
#include "model/ledger.h"

namespace assay::perf {

// Nothing unless it starts with the magic number.
std::optional<std::endian> ByteOrderOf(std::string_view head);

struct Layout {
  FileRange records;
  bool is_folder = false;  // More records are in data.0, data.1 and so on.
};

// Reads all that is not a record, and keeps the ledger for it. A pipe has only 16 bytes of that.
Layout ReadFileHeader(const SeekableFile& file, std::endian order, Events& events, Features& features, Ledger& ledger);

}  // namespace assay::perf
