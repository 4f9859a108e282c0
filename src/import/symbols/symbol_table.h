#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay::symbols {

struct Symbol {
  uint64_t start;
  uint64_t end;
  std::string_view name;
  uint64_t rank = 0;  // Where symbols overlap, the highest wins, and then the earliest listed.
};

// Names by address. The names stay where they are, and must outlive the table.
class SymbolTable {
 public:
  SymbolTable() = default;
  explicit SymbolTable(std::vector<Symbol> symbols);

  bool empty() const { return pieces_.empty(); }
  // The stretch around `address` that has one name. The name is empty if no symbol covers it.
  Symbol Find(uint64_t address) const;

 private:
  std::vector<Symbol> pieces_;  // Disjoint, and in order.
};

// A C++ or Rust function without its parameter list. Other names are left as they are.
std::string Demangle(std::string_view name);

}  // namespace assay::symbols
