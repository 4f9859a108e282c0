#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <span>
#include <vector>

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

  // Reads the index of addresses, if there is one, and where the units start.
  void ListUnits();
  // The compilation units that may hold some of these addresses, which must be sorted.
  std::vector<Dwarf_Die> UnitsFor(std::span<const uint64_t> addresses) const;

 private:
  void Inflate(Elf_Scn* section, GElf_Shdr& header);

  int descriptor_;
  Elf* elf_;
  Dwarf* dwarf_ = nullptr;
  std::vector<Column<uint8_t>> inflated_;
  std::vector<Dwarf_Die> units_;
  Dwarf_Aranges* index_ = nullptr;
  size_t index_size_ = 0;
};

}  // namespace assay::symbols
