#pragma once

#include <cstddef>
#include <optional>
#include <string>

// With one stream for each core, the files' names differ in the core's number, as in trace0.psf and trace1.psf. Only
// the core that started recording writes a preamble.
namespace assay::recorder {

// The file of another core, given that of `own_core`.
std::optional<std::string> FindCoreFile(const std::string& path, size_t own_core, size_t core);

// The file that has the preamble for the bare events in `path`.
std::optional<std::string> FindPreambleFile(const std::string& path);

}  // namespace assay::recorder
