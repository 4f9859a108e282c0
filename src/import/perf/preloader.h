#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "import/perf/binary.h"
#include "import/perf/events.h"
#include "import/perf/kernel_symbols.h"

namespace assay::perf {

// Symbols that are read while the records are. Reading records is serial, and a file's header already names the
// binaries that its samples hit. Nothing depends on how far this gets.
class Preloader {
 public:
  // Takes what it needs from the features, which may then change.
  Preloader(const BinarySearch& search, const Events& events, bool inlined_frames);

  void Run(const std::atomic<bool>& should_stop);

  KallsymsFiles& kallsyms() { return kallsyms_; }
  // Null unless it was read, and has this build id. Thread-safe.
  std::unique_ptr<symbols::ElfFile> Take(const std::string& path, std::string_view build_id);

 private:
  struct Program {
    std::string path;
    Binary binary;
  };

  const BinarySearch& search_;
  bool inlined_frames_;
  std::string kallsyms_path_;
  KallsymsFiles kallsyms_;
  std::mutex mutex_;
  std::vector<Program> programs_;
};

}  // namespace assay::perf
