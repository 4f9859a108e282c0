#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/seekable_file.h"
#include "model/builders/trace_builder.h"

namespace assay::katra {

inline constexpr std::string_view kMagic = "KATRATRC";

// Fills the trace's metadata and enters the header in the ledger. Gives the offset at which reading goes on, or nothing
// if the file ends within the header. Throws Error for another version or schema.
std::optional<uint64_t> ReadHeader(const SeekableFile& file, std::string_view name, TraceBuilder& builder);

// Numbers beyond 63 bits become text.
void AddMetadata(Trace& trace, std::string name, uint64_t value);

}  // namespace assay::katra
