#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "import/symbols/elf_file.h"

namespace assay::symbols {

// The functions that were inlined at a set of addresses.
struct Inlines {
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Call {
    std::string name;
    uint32_t caller;  // Another call, or kNone if it is the function that has the symbol.
  };

  std::vector<Call> calls;
  std::vector<uint32_t> innermost;  // For each address.
};

// `addresses` must be sorted. Only the compilation units and functions that hold one of them are read.
Inlines FindInlines(ElfFile& file, std::span<const uint64_t> addresses);

}  // namespace assay::symbols
