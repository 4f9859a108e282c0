#include "import/symbols/elf_symbols.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/byte_reader.h"
#include "import/symbols/elf_sections.h"

namespace assay::symbols {
namespace {

// The innermost of overlapping symbols. Among aliases, as perf chooses: the strongest binding, then the fewest leading
// underscores, then the longest name. A label, which has no size, loses to any function.
uint64_t RankOf(const GElf_Sym& symbol, std::string_view name) {
  const uint64_t smallness = symbol.st_size == 0 ? 0 : UINT32_MAX - std::min<uint64_t>(symbol.st_size, UINT32_MAX - 1);
  const int binding = GELF_ST_BIND(symbol.st_info);
  const uint64_t strength = binding == STB_WEAK ? 0 : binding == STB_GLOBAL ? 2 : 1;
  const size_t underscores = std::min<size_t>(name.find_first_not_of('_'), 15);
  return smallness << 24 | strength << 20 | (15 - underscores) << 16 | std::min<size_t>(name.size(), 0xffff);
}

void AddFunctions(Dwfl_Module* module, bool is_arm32, std::vector<Symbol>& symbols) {
  std::vector<size_t> labels;
  bool is_full_table = false;
  const int count = dwfl_module_getsymtab(module);
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    GElf_Word section_index = 0;
    Elf* elf = nullptr;
    Dwarf_Addr bias = 0;
    const char* const text = dwfl_module_getsym_info(module, index, &symbol, &address, &section_index, &elf, &bias);
    if (text == nullptr || section_index == SHN_UNDEF) continue;
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) continue;
    std::string_view name = text;
    name = name.substr(0, name.find('@'));  // A version.
    if (name.empty() || name.starts_with('$') || name.starts_with(".L")) continue;
    if (is_arm32) address &= ~GElf_Addr{1};  // The bit marks Thumb code.

    uint64_t end = address + symbol.st_size;
    if (type == STT_NOTYPE || symbol.st_size == 0) {
      GElf_Shdr section;
      if (gelf_getshdr(elf_getscn(elf, section_index), &section) == nullptr || (section.sh_flags & SHF_EXECINSTR) == 0)
        continue;
      if (symbol.st_size == 0) {
        if (labels.empty()) {
          ForEachSection(elf,
                         [&](Elf_Scn*, const GElf_Shdr& each, auto) { is_full_table |= each.sh_type == SHT_SYMTAB; });
        }
        labels.push_back(symbols.size());
        end = section.sh_addr + bias + section.sh_size;
      }
    }
    symbols.push_back({address, end, name, RankOf(symbol, name)});
  }

  // A label runs to the next symbol. In a stripped file that would take in the functions whose symbols are gone.
  std::vector<uint64_t> starts;
  if (!labels.empty()) {
    for (const Symbol& symbol : symbols) starts.push_back(symbol.start);
    std::sort(starts.begin(), starts.end());
  }
  for (const size_t index : labels) {
    Symbol& label = symbols[index];
    const auto next = std::upper_bound(starts.begin(), starts.end(), label.start);
    if (next != starts.end()) label.end = std::min(label.end, *next);
    if (!is_full_table) label.end = label.start;
  }
}

struct Import {
  uint64_t slot;  // In the global offset table.
  std::string_view name;
};

std::vector<Import> ReadImports(Elf* elf, Elf_Scn* section, const GElf_Shdr& header) {
  Elf_Scn* const table = elf_getscn(elf, header.sh_link);
  GElf_Shdr table_header;
  if (gelf_getshdr(table, &table_header) == nullptr) return {};
  Elf_Data* const relocations = elf_getdata(section, nullptr);
  Elf_Data* const symbols = elf_getdata(table, nullptr);
  std::vector<Import> imports;
  GElf_Rela relocation;
  for (int index = 0; gelf_getrela(relocations, index, &relocation) != nullptr; ++index) {
    const auto symbol_index = static_cast<int>(GELF_R_SYM(relocation.r_info));
    GElf_Sym symbol;
    if (symbol_index == 0 || gelf_getsym(symbols, symbol_index, &symbol) == nullptr) continue;
    if (const char* const name = elf_strptr(elf, table_header.sh_link, symbol.st_name))
      imports.push_back({relocation.r_offset, name});
  }
  return imports;
}

// The slot that a stub jumps through: "jmp *slot(%rip)", after any "endbr64" and "bnd".
uint64_t SlotOfX64Stub(std::string_view code, uint64_t address) {
  ByteReader reader(code);
  if (code.starts_with("\xf3\x0f\x1e\xfa")) reader.Take(4);
  if (reader.rest().starts_with('\xf2')) reader.Take(1);
  if (reader.U16() != 0x25ff) return 0;
  const int32_t displacement = reader.I32();
  return address + (code.size() - reader.rest().size()) + displacement;
}

// "adrp x16, page" and then "ldr x17, [x16, offset]".
uint64_t SlotOfArm64Stub(std::string_view code, uint64_t address) {
  ByteReader reader(code);
  const uint32_t adrp = reader.U32();
  const uint32_t ldr = reader.U32();
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) return 0;
  const int64_t pages = static_cast<int32_t>(((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3)) << 11) >> 11;
  return (address & ~uint64_t{0xfff}) + pages * 0x1000 + uint64_t{ldr >> 10 & 0xfff} * 8;
}

// Stubs have no symbols. Each is named for the slot that its code uses, which holds whatever order a linker chose.
void AddStubs(Elf* elf, uint16_t machine, std::deque<std::string>& names, std::vector<Symbol>& symbols) {
  constexpr uint64_t kStubSize = 16;
  absl::flat_hash_map<uint64_t, std::string_view> imports;
  ForEachSection(elf, [&](Elf_Scn* section, const GElf_Shdr& header, std::string_view /*name*/) {
    if (header.sh_type != SHT_RELA || (header.sh_flags & SHF_ALLOC) == 0) return;
    for (const auto& [slot, name] : ReadImports(elf, section, header)) imports[slot] = name;
  });
  ForEachSection(elf, [&](Elf_Scn* section, const GElf_Shdr& header, std::string_view name) {
    const Elf_Data* const data = name.starts_with(".plt") ? elf_rawdata(section, nullptr) : nullptr;
    if (data == nullptr || data->d_buf == nullptr) return;
    const std::string_view code(static_cast<const char*>(data->d_buf), data->d_size);
    const uint64_t size = header.sh_entsize == 8 ? 8 : kStubSize;
    for (uint64_t at = 0; at < code.size(); at += machine == EM_X86_64 ? size : 4) {
      const uint64_t address = header.sh_addr + at;
      const auto import =
          imports.find((machine == EM_X86_64 ? SlotOfX64Stub : SlotOfArm64Stub)(code.substr(at), address));
      if (import == imports.end()) continue;
      symbols.push_back({address, address + size, names.emplace_back(Demangle(import->second) + "@plt"), UINT64_MAX});
    }
  });
}

}  // namespace

SymbolTable ReadElfSymbols(Dwfl_Module* module, std::deque<std::string>& stub_names) {
  GElf_Addr bias = 0;
  Elf* const elf = dwfl_module_getelf(module, &bias);
  GElf_Ehdr header;
  if (gelf_getehdr(elf, &header) == nullptr) return {};
  std::vector<Symbol> symbols;
  AddFunctions(module, header.e_machine == EM_ARM, symbols);
  if (header.e_machine == EM_X86_64 || header.e_machine == EM_AARCH64)
    AddStubs(elf, header.e_machine, stub_names, symbols);
  return SymbolTable(std::move(symbols));
}

}  // namespace assay::symbols
