#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "assay/options.h"
#include "import/perf/features.h"
#include "import/symbols/elf_file.h"
#include "import/symbols/symbol_table.h"
#include "model/findings.h"

namespace assay::perf {

// What was found on this machine for a file that the recording mapped.
struct Binary {
  struct Problem {
    Code code;
    std::string text;  // Follows the file's path: "is not under /srv/root".
  };

  // The stretch of the file around `place` that has one name, which is empty if there is no symbol.
  symbols::Symbol Find(uint64_t place) const;

  std::string build_id;  // As recorded.
  std::unique_ptr<symbols::ElfFile> elf;
  // Otherwise a list of symbols, at the addresses that `shift` gives when it is added to places in the file.
  std::function<symbols::Symbol(uint64_t address)> list;
  uint64_t shift = 0;
  std::optional<Problem> problem;
};

// Where to look, and what tells whether a file there is the one that was recorded.
struct BinarySearch {
  BinarySearch(const LoadOptions& options, const Features& features, const std::string& recording_path);

  // The folder in which perf keeps its copies of one build. Empty if it has no cache.
  std::string CacheFolder(std::string_view build_id) const;

  bool IsOwnRoot() const;
  // A pipe tells these only as its records are read.
  bool IsSameHost() const { return features.host == own_host; }
  bool MayBeSameHost() const { return IsSameHost() || features.host.empty(); }
  bool IsSameRelease() const { return features.release == own_release; }

  const Features& features;
  std::string symfs;
  std::string kallsyms;
  std::string cache;
  std::filesystem::path recording_folder;                                     // Empty for standard input.
  std::chrono::nanoseconds recording_time = std::chrono::nanoseconds::max();  // Since 1970.
  std::string own_host;
  std::string own_release;
};

inline std::chrono::nanoseconds Nanoseconds(timespec time) {
  return std::chrono::seconds(std::clamp<int64_t>(time.tv_sec, 0, int64_t{1} << 33)) +
         std::chrono::nanoseconds(time.tv_nsec);
}

// The recording may have padded a short id with zeros.
bool IsSameBuild(std::string_view recorded, std::string_view found);

// "ab/cdef", as files are kept by build id.
std::string BuildIdPath(std::string_view build_id);

inline constexpr size_t kLargestSymbolList = size_t{2} << 30;

}  // namespace assay::perf
