#pragma once

#include <elfutils/libdw.h>

#include "base/memory.h"

namespace assay::symbols {

// The entries of a file's debug information, without its lines, variables or frames.
//
// Distributions compress debug files, and libdw would inflate every section with zlib before reading any. For the
// C library that takes longer than reading a large recording, so only the sections needed are inflated, with ISA-L.
class DebugEntries {
 public:
  // Takes over `descriptor`, which may be -1.
  explicit DebugEntries(int descriptor);
  DebugEntries(const DebugEntries&) = delete;
  DebugEntries& operator=(const DebugEntries&) = delete;
  ~DebugEntries();

  // Null if the file has none.
  Dwarf* dwarf() const { return dwarf_; }

 private:
  void Inflate(Elf_Scn* section, GElf_Shdr& header);

  int descriptor_;
  Elf* elf_;
  Dwarf* dwarf_ = nullptr;
  Arena inflated_;
};

}  // namespace assay::symbols
