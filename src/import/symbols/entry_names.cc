#include "import/symbols/entry_names.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "import/symbols/symbol_table.h"

namespace assay::symbols {
namespace {

const char* TextOf(Dwarf_Die& die, unsigned kind) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, kind, &attribute));
}

const char* LinkageNameOf(Dwarf_Die& die) {
  const char* const name = TextOf(die, DW_AT_linkage_name);
  return name != nullptr ? name : TextOf(die, DW_AT_MIPS_linkage_name);
}

// An inlined call points to its function, and a member function to its declaration in the class.
Dwarf_Die DeclarationOf(Dwarf_Die die) {
  constexpr int kMostLinks = 8;
  for (int link = 0; link < kMostLinks; ++link) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    const bool has_link = dwarf_attr(&die, DW_AT_abstract_origin, &attribute) != nullptr ||
                          dwarf_attr(&die, DW_AT_specification, &attribute) != nullptr;
    if (!has_link || dwarf_formref_die(&attribute, &target) == nullptr) break;
    die = target;
  }
  return die;
}

}  // namespace

// GCC gives no mangled name to what is local to a file, so every lambda would be just "operator()".
std::string EntryNames::NameOf(Dwarf_Die function) {
  if (const char* const mangled = LinkageNameOf(function)) return Demangle(mangled);
  const char* const name = TextOf(function, DW_AT_name);
  return name != nullptr ? ScopesOf(DeclarationOf(function)) + name : "";
}

// Entries do not know their parents, but each lies after its own and before that one's next sibling.
std::string EntryNames::ScopesOf(Dwarf_Die declaration) {
  Dwarf_Die scope;
  if (dwarf_diecu(&declaration, &scope, nullptr, nullptr) == nullptr) return "";
  if (const int language = dwarf_srclang(&scope); language == DW_LANG_C11 || language == DW_LANG_C99) return "";
  std::string scopes;
  while (true) {
    const std::vector<Dwarf_Die>& children = ChildrenOf(scope);
    const auto next = std::ranges::upper_bound(children, declaration.addr, std::less<>(), &Dwarf_Die::addr);
    if (next == children.begin() || next[-1].addr == declaration.addr) return scopes;
    scope = next[-1];
    const int tag = dwarf_tag(&scope);
    if (const char* const mangled = tag == DW_TAG_subprogram ? LinkageNameOf(scope) : nullptr) {
      scopes = Demangle(mangled) + "::";
    } else if (const char* const name = TextOf(scope, DW_AT_name)) {
      scopes += fmt::format("{}::", name);
    } else if (tag == DW_TAG_namespace) {
      scopes += "(anonymous namespace)::";
    } else if (int line = 0; tag != DW_TAG_lexical_block) {
      dwarf_decl_line(&scope, &line);
      scopes += fmt::format("{{unnamed at line {}}}::", line);
    }
  }
}

const std::vector<Dwarf_Die>& EntryNames::ChildrenOf(Dwarf_Die& scope) {
  const auto [entry, added] = children_.try_emplace(scope.addr);
  Dwarf_Die child;
  for (bool has_more = added && dwarf_child(&scope, &child) == 0; has_more;
       has_more = dwarf_siblingof(&child, &child) == 0)
    entry->second.push_back(child);
  return entry->second;
}

}  // namespace assay::symbols
