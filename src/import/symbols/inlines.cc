#include "import/symbols/inlines.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "import/symbols/entry_names.h"

namespace assay::symbols {
namespace {

class InlineFinder {
 public:
  InlineFinder(std::span<const uint64_t> addresses, Inlines& found) : addresses_(addresses), found_(found) {}

  void Search(const DebugEntries& entries) {
    for (Dwarf_Die root : entries.UnitsFor(addresses_)) {
      if (!ForEachAddressIn(root, [](size_t) {})) continue;
      // With -gsplit-dwarf the entries are in a file of their own, which libdw looks for.
      Dwarf_Die split{};
      dwarf_cu_info(root.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
      SearchUnit(split.addr != nullptr ? split : root);
    }
  }

 private:
  struct Pending {
    Dwarf_Die die;
    uint32_t caller;
  };

  // Returns whether there was any.
  template <class Visitor>
  bool ForEachAddressIn(Dwarf_Die& die, const Visitor& visit) const {
    bool has_any = false;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
      if (start <= 1) continue;  // Where linkers leave the code that they threw away.
      for (auto at = std::lower_bound(addresses_.begin(), addresses_.end(), start); at != addresses_.end() && *at < end;
           ++at) {
        visit(static_cast<size_t>(at - addresses_.begin()));
        has_any = true;
      }
    }
    return has_any;
  }

  // Gives the caller for the entry's children, or nothing if they cannot matter.
  std::optional<uint32_t> Enter(Dwarf_Die& die, uint32_t caller) {
    switch (dwarf_tag(&die)) {
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_lexical_block: return caller;
      case DW_TAG_subprogram:
        // Code that several units share is described by each, so an earlier answer is forgotten.
        if (!ForEachAddressIn(die, [&](size_t index) { found_.innermost[index] = Inlines::kNone; })) break;
        return Inlines::kNone;
      case DW_TAG_inlined_subroutine: {
        const auto call = static_cast<uint32_t>(found_.calls.size());
        if (!ForEachAddressIn(die, [&](size_t index) { found_.innermost[index] = call; })) break;
        found_.calls.push_back({names_.NameOf(die), caller});
        return call;
      }
      default: break;
    }
    return std::nullopt;
  }

  void SearchUnit(Dwarf_Die& root) {
    std::vector<Pending> pending;
    Dwarf_Die other;
    if (dwarf_child(&root, &other) == 0) pending.push_back({other, Inlines::kNone});
    while (!pending.empty()) {
      auto [die, caller] = pending.back();
      pending.pop_back();
      if (dwarf_siblingof(&die, &other) == 0) pending.push_back({other, caller});
      const std::optional<uint32_t> inner = Enter(die, caller);
      if (inner && dwarf_child(&die, &other) == 0) pending.push_back({other, *inner});
    }
  }

  std::span<const uint64_t> addresses_;
  Inlines& found_;
  EntryNames names_;
};

}  // namespace

Inlines FindInlines(ElfFile& file, std::span<const uint64_t> addresses) {
  Inlines found = {.innermost = std::vector<uint32_t>(addresses.size(), Inlines::kNone)};
  file.WithDebugEntries([&](const DebugEntries& entries) { InlineFinder(addresses, found).Search(entries); });
  return found;
}

}  // namespace assay::symbols
