#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "import/perf/binary.h"
#include "import/perf/mapped_files.h"
#include "import/symbols/symbol_lists.h"

namespace assay::perf {

// A list that may be that of the recorded kernel.
struct KallsymsSource {
  enum class Trust : uint8_t {
    kSameBoot,     // It came with the recording, or the user named it.
    kSameBuild,    // It may be from another boot, at another address.
    kSameRelease,  // Only the same address shows that it is the same kernel.
    kUnverified,
  };

  std::string path;  // Empty for the one in a simpleperf recording.
  Trust trust;
};

// The best first.
std::vector<KallsymsSource> FindKallsyms(const BinarySearch& search, std::string_view build_id);

// Reads each list once. Thread-safe.
class KallsymsFiles {
 public:
  struct List {
    std::optional<symbols::Kallsyms> symbols;
    std::string fault;  // Why it cannot be used.
  };

  std::shared_ptr<const List> Read(const std::string& path, std::string_view embedded = {});

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<List>> lists_;
};

// Names the code of the kernel and its modules. Thread-safe.
class KernelSymbols {
 public:
  // Throws Error if the list that the user named cannot be used.
  KernelSymbols(const BinarySearch& search, KallsymsFiles& files, const MappedFile& kernel, std::string_view build_id);

  void Find(const MappedFile& file, Binary& binary) const;

 private:
  std::optional<uint64_t> ShiftOf(const KallsymsSource& source, const symbols::Kallsyms& symbols) const;

  const BinarySearch& search_;
  KallsymsFiles& files_;
  const MappedFile& kernel_;
  std::vector<KallsymsSource> sources_;
};

}  // namespace assay::perf
