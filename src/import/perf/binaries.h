#pragma once

#include <mutex>
#include <vector>

#include "import/perf/binary.h"
#include "import/perf/kernel_symbols.h"
#include "import/perf/mapped_files.h"
#include "import/perf/preloader.h"

namespace assay::perf {

// Finds each mapped file when it is first asked for. Thread-safe.
class Binaries {
 public:
  Binaries(const MappedFiles& files, const BinarySearch& search, Preloader& preloader);

  const MappedFiles& files() const { return files_; }
  const Binary& operator[](FileId file);
  // Frees all but its build id and its problem. No other thread may be using it.
  void Close(FileId file);

 private:
  struct Slot {
    std::once_flag is_found;
    Binary binary;
  };

  std::string RecordedBuildId(const MappedFile& file) const;
  void Find(const MappedFile& file, Binary& binary);
  void UseEmbeddedSymbols(const MappedFile& file, Binary& binary) const;

  const MappedFiles& files_;
  const BinarySearch& search_;
  Preloader& preloader_;
  KernelSymbols kernel_;
  std::vector<Slot> slots_;
};

}  // namespace assay::perf
