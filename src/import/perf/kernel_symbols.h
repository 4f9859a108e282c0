#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "import/perf/binary.h"
#include "import/perf/mapped_files.h"
#include "import/symbols/symbol_lists.h"

namespace assay::perf {

// The lists of kernel symbols that are known to be those of the recorded kernel. Thread-safe.
class KernelSymbols {
 public:
  // Throws Error if the list that the user named cannot be used.
  KernelSymbols(const BinarySearch& search, const MappedFile& kernel, std::string_view build_id);

  // For the kernel or one of its modules.
  void Find(const MappedFile& file, Binary& binary);

 private:
  struct List {
    explicit List(std::string bytes) : text(std::move(bytes)), symbols(text) {}
    std::string text;
    symbols::Kallsyms symbols;
  };
  struct Source {
    enum class Trust : uint8_t {
      kSameBoot,     // It came with the recording, or the user named it.
      kSameBuild,    // It may be from another boot, at another address.
      kSameRelease,  // Only the same address shows that it is the same kernel.
      kUnverified,
    };
    std::string path;
    Trust trust;
    std::shared_ptr<const List> list;  // Read when first needed.
    std::string fault;
  };

  static void Read(Source& source);
  std::optional<uint64_t> ShiftOf(const Source& source) const;

  const MappedFile& kernel_;
  std::mutex mutex_;
  std::vector<Source> sources_;
};

}  // namespace assay::perf
