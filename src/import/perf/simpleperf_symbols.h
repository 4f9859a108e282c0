#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "import/symbols/symbol_table.h"

namespace assay::perf {

// simpleperf stores the symbols that its samples hit, so its files need no binaries.
class EmbeddedSymbols {
 public:
  enum class Kind : uint8_t { kKernel, kModule, kElf, kDex, kSymbolMap, kOther };
  struct File {
    Kind kind = Kind::kKernel;
    uint64_t lowest_address = 0;  // Of its code.
    std::optional<uint64_t> lowest_offset;
    symbols::SymbolTable symbols;
  };

  // The protobuf form, and the packed one of older versions. False if it is damaged.
  bool Read(std::string_view feature);
  bool ReadOld(std::string_view feature);

  const File* Find(const std::string& path) const;

 private:
  std::deque<std::string> features_;  // The names point into these.
  absl::node_hash_map<std::string, File> files_;
};

}  // namespace assay::perf
