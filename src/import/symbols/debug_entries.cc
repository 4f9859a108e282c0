#include "import/symbols/debug_entries.h"

#include <absl/container/flat_hash_map.h>
#include <dwarf.h>
#include <isa-l/igzip_lib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "import/symbols/elf_sections.h"

namespace assay::symbols {
namespace {

// Advises that the pages within these bytes will not be read again.
void DropPages(void* bytes, size_t size) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, bytes, size) != nullptr) madvise(bytes, size / page * page, MADV_DONTNEED);
}

}  // namespace

DebugEntries::DebugEntries(int descriptor)
    : descriptor_(descriptor), elf_(elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, nullptr)) {
  static constexpr auto kNeeded = std::to_array<std::string_view>(
      {".debug_aranges", ".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets", ".debug_line_str",
       ".debug_addr", ".debug_ranges", ".debug_rnglists"});
  ForEachSection(elf_, [&](Elf_Scn* section, GElf_Shdr header, std::string_view name) {
    if ((header.sh_flags & SHF_COMPRESSED) == 0 || !name.starts_with(".debug_")) return;
    if (std::find(kNeeded.begin(), kNeeded.end(), name) != kNeeded.end()) {
      Inflate(section, header);
    } else {
      header.sh_type = SHT_NOBITS;
    }
    gelf_update_shdr(section, &header);
  });
  if (elf_ != nullptr) dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
}

DebugEntries::~DebugEntries() {
  dwarf_end(dwarf_);
  elf_end(elf_);
  if (descriptor_ >= 0) close(descriptor_);
}

void DebugEntries::ListUnits() {
  if (dwarf_getaranges(dwarf_, &index_, &index_size_) != 0) index_size_ = 0;
  Dwarf_Die root;
  uint8_t kind = 0;
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf_, unit, &unit, nullptr, &kind, &root, nullptr) == 0;) {
    if (kind == DW_UT_compile || kind == DW_UT_skeleton) units_.push_back(root);
  }
}

// Clang writes no index, and a program may mix compilers, so the index only rules out units that it lists.
std::vector<Dwarf_Die> DebugEntries::UnitsFor(std::span<const uint64_t> addresses) const {
  absl::flat_hash_map<Dwarf_Off, bool> is_wanted;
  for (size_t row = 0; row < index_size_; ++row) {
    Dwarf_Addr start = 0;
    Dwarf_Word size = 0;
    Dwarf_Off unit = 0;
    dwarf_getarangeinfo(dwarf_onearange(index_, row), &start, &size, &unit);
    const auto next = std::lower_bound(addresses.begin(), addresses.end(), start);
    is_wanted[unit] |= next != addresses.end() && *next - start < size;
  }
  std::vector<Dwarf_Die> units = units_;
  std::erase_if(units,
                [&](Dwarf_Die& root) { return !is_wanted.try_emplace(dwarf_dieoffset(&root), true).first->second; });
  return units;
}

// A section that this cannot inflate is left for libdw.
void DebugEntries::Inflate(Elf_Scn* section, GElf_Shdr& header) {
  constexpr uint64_t kMostDeflation = 1032;
  GElf_Chdr packing;
  Elf_Data* const data = elf_getdata(section, nullptr);
  if (data == nullptr || gelf_getchdr(section, &packing) == nullptr || packing.ch_type != ELFCOMPRESS_ZLIB) return;
  if (data->d_size > UINT32_MAX || packing.ch_size > std::min<uint64_t>(UINT32_MAX, kMostDeflation * data->d_size))
    return;

  const size_t skipped = gelf_fsize(elf_, ELF_T_CHDR, 1, EV_CURRENT);
  Column<uint8_t>& plain = inflated_.emplace_back(packing.ch_size);
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = static_cast<uint8_t*>(data->d_buf) + skipped;
  state->avail_in = static_cast<uint32_t>(data->d_size - skipped);
  state->next_out = plain.begin();
  state->avail_out = static_cast<uint32_t>(plain.size());
  if (isal_inflate_stateless(state.get()) != ISAL_DECOMP_OK || state->avail_out != 0) return;

  DropPages(data->d_buf, data->d_size);
  *data = {plain.begin(), ELF_T_BYTE, EV_CURRENT, plain.size(), 0, 1};
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  header.sh_size = plain.size();
}

}  // namespace assay::symbols
