#pragma once

#include <absl/container/flat_hash_map.h>
#include <elfutils/libdw.h>

#include <string>
#include <vector>

namespace assay::symbols {

// Names the functions of debug entries, with their scopes.
class EntryNames {
 public:
  // Empty if it has no name.
  std::string NameOf(Dwarf_Die function);

 private:
  std::string ScopesOf(Dwarf_Die declaration);
  const std::vector<Dwarf_Die>& ChildrenOf(Dwarf_Die& scope);

  absl::flat_hash_map<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace assay::symbols
