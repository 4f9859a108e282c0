#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/seekable_file.h"
#include "model/trace.h"

namespace assay::store {

inline constexpr int kVersion = 1;
inline constexpr std::string_view kManifestFile = "manifest.json";

// Beside the model's tables, which refer to these by number.
inline constexpr std::string_view kLabelTable = "label";
inline constexpr std::string_view kArgsTable = "args";

inline std::string FileOf(std::string_view table) { return std::string(table) + ".parquet"; }

struct StoredTable {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  std::string xxh3;
};

struct Contents {
  std::map<std::string, StoredTable, std::less<>> tables;
  uint64_t argument_sets = 0;
};

std::string Checksum(const SeekableFile& file);

// With all of a trace that is no row of a table.
std::string WriteManifest(const Trace& trace, const Contents& contents);

// Puts those parts in `trace`. Throws Error if it is damaged, or of a newer version.
Contents ReadManifest(const std::string& folder, Trace& trace);

// Whether the folder has a manifest that calls it a stored trace, of any version.
bool HasManifest(const std::string& folder);

}  // namespace assay::store
