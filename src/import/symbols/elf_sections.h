#pragma once

#include <gelf.h>

#include <string_view>

namespace assay::symbols {

// The visitor is given each section, its header and its name.
template <class Visitor>
void ForEachSection(Elf* elf, const Visitor& visit) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    const char* const name =
        gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
    if (name != nullptr) visit(section, header, std::string_view(name));
  }
}

}  // namespace assay::symbols
