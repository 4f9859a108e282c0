#include "import/symbols/debug_entries.h"

#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "import/symbols/elf_sections.h"

namespace assay::symbols {

DebugEntries::DebugEntries(int descriptor)
    : descriptor_(descriptor), elf_(elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, nullptr)) {
  static constexpr auto kNeeded =
      std::to_array<std::string_view>({".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets",
                                       ".debug_line_str", ".debug_addr", ".debug_ranges", ".debug_rnglists"});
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

// A section that this cannot inflate is left for libdw.
void DebugEntries::Inflate(Elf_Scn* section, GElf_Shdr& header) {
  constexpr uint64_t kMostDeflation = 1032;
  GElf_Chdr packing;
  Elf_Data* const data = elf_getdata(section, nullptr);
  if (data == nullptr || gelf_getchdr(section, &packing) == nullptr || packing.ch_type != ELFCOMPRESS_ZLIB) return;
  if (data->d_size > UINT32_MAX || packing.ch_size > std::min<uint64_t>(UINT32_MAX, kMostDeflation * data->d_size))
    return;

  const size_t skipped = gelf_fsize(elf_, ELF_T_CHDR, 1, EV_CURRENT);
  const std::span<uint8_t> plain = inflated_.Allocate<uint8_t>(packing.ch_size);
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = static_cast<uint8_t*>(data->d_buf) + skipped;
  state->avail_in = static_cast<uint32_t>(data->d_size - skipped);
  state->next_out = plain.data();
  state->avail_out = static_cast<uint32_t>(plain.size());
  if (isal_inflate_stateless(state.get()) != ISAL_DECOMP_OK || state->avail_out != 0) return;

  *data = {plain.data(), ELF_T_BYTE, EV_CURRENT, plain.size(), 0, 1};
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  header.sh_size = plain.size();
}

}  // namespace assay::symbols
