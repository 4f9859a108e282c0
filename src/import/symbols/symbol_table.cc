#include "import/symbols/symbol_table.h"

#define HAVE_DECL_BASENAME 1  // Or libiberty declares it again, differently.
#include <libiberty/demangle.h>

#include <algorithm>
#include <queue>

#include "base/run_sort.h"

namespace assay::symbols {

SymbolTable::SymbolTable(std::vector<Symbol> symbols) {
  RunSort<Symbol>(symbols, [](const Symbol& a, const Symbol& b) { return a.start < b.start; });
  const auto loses_to = [](const Symbol* a, const Symbol* b) { return a->rank != b->rank ? a->rank < b->rank : a > b; };
  std::priority_queue<const Symbol*, std::vector<const Symbol*>, decltype(loses_to)> covering(loses_to);
  pieces_.reserve(symbols.size());
  for (size_t index = 0; index < symbols.size(); ++index) {
    covering.push(&symbols[index]);
    const uint64_t next = index + 1 < symbols.size() ? symbols[index + 1].start : UINT64_MAX;
    for (uint64_t at = symbols[index].start; at < next && !covering.empty();) {
      const Symbol& best = *covering.top();
      if (best.end > at) {
        pieces_.push_back({at, std::min(best.end, next), best.name});
        at = pieces_.back().end;
      }
      if (best.end <= at) covering.pop();
    }
  }
}

Symbol SymbolTable::Find(uint64_t address) const {
  const auto piece =
      std::partition_point(pieces_.begin(), pieces_.end(), [&](const Symbol& each) { return each.end <= address; });
  if (piece != pieces_.end() && piece->start <= address) return *piece;
  return {piece == pieces_.begin() ? 0 : piece[-1].end, piece == pieces_.end() ? UINT64_MAX : piece->start, {}};
}

std::string Demangle(std::string_view name) {
  constexpr std::string_view kAndroidLinker = "__dl_";  // Put before each of its symbols.
  if (name.starts_with(kAndroidLinker) && name.substr(kAndroidLinker.size()).starts_with("_Z"))
    name.remove_prefix(kAndroidLinker.size());
  std::string mangled(name);
  if (!name.starts_with('_')) return mangled;

  // Back references let a short name stand for one of any length.
  struct TooLong {};
  const auto append = [](const char* text, size_t size, void* plain) {
    constexpr size_t kLongestName = size_t{64} << 10;
    if (static_cast<std::string*>(plain)->append(text, size).size() > kLongestName) throw TooLong();
  };
  try {
    // Rust's older names are also valid C++, with a hash at the end.
    for (const auto demangle : {rust_demangle_callback, cplus_demangle_v3_callback}) {
      if (std::string plain; demangle(mangled.c_str(), DMGL_NO_OPTS, append, &plain) != 0) return plain;
    }
  } catch (const TooLong&) {
    return mangled;
  }
  return mangled;
}

}  // namespace assay::symbols
