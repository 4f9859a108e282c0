#include "import/tracerecorder/core_files.h"

#include <filesystem>

#include "base/input.h"
#include "import/tracerecorder/preamble.h"

namespace assay::recorder {

std::optional<std::string> FindCoreFile(const std::string& path, size_t own_core, size_t core) {
  const std::filesystem::path own(path);
  const std::string name = own.filename();
  const std::string number = std::to_string(own_core);
  for (size_t at = name.rfind(number); at != std::string::npos;
       at = at == 0 ? std::string::npos : name.rfind(number, at - 1)) {
    const std::filesystem::path other =
        own.parent_path() / std::string(name).replace(at, number.size(), std::to_string(core));
    if (std::error_code ignored; std::filesystem::is_regular_file(other, ignored)) return other;
  }
  return std::nullopt;
}

std::optional<std::string> FindPreambleFile(const std::string& path) {
  for (size_t own_core = 0; own_core < Preamble::kMostCores; ++own_core) {
    for (size_t core = 0; core < Preamble::kMostCores; ++core) {
      std::optional<std::string> other = core == own_core ? std::nullopt : FindCoreFile(path, own_core, core);
      if (!other) continue;
      const auto read = ReadPreamble(Input(*other).Head(Preamble::kLongestHeader));
      const auto* const preamble = std::get_if<Preamble>(&read);
      if (preamble != nullptr && preamble->has_stream_per_core) return other;
    }
  }
  return std::nullopt;
}

}  // namespace assay::recorder
