#include "import/perf/binaries.h"

#include "import/perf/user_binaries.h"

namespace assay::perf {

Binaries::Binaries(const MappedFiles& files, const BinarySearch& search, KallsymsFiles& kallsyms)
    : files_(files),
      search_(search),
      kernel_(search, kallsyms, files[MappedFiles::kKernel], RecordedBuildId(files[MappedFiles::kKernel])),
      slots_(files.size()) {}

const Binary& Binaries::operator[](FileId file) {
  Slot& slot = slots_[file.index];
  std::call_once(slot.is_found, [&] { Find(files_[file], slot.binary); });
  return slot.binary;
}

void Binaries::Close(FileId file) {
  slots_[file.index].binary.elf.reset();
  slots_[file.index].binary.list.reset();
}

std::string Binaries::RecordedBuildId(const MappedFile& file) const {
  // The recording's one id for "[vdso]" is that of the recorder's own, which a 32-bit process does not share.
  const bool is_other_vdso = file.kind == MappedFile::Kind::kVdso && file.first_map.start <= UINT32_MAX &&
                             search_.features.architecture.find("64") != std::string::npos;
  return !file.build_id.empty() || is_other_vdso ? file.build_id : std::string(search_.features.BuildIdOf(file.path));
}

void Binaries::Find(const MappedFile& file, Binary& binary) {
  using enum MappedFile::Kind;
  binary.build_id = RecordedBuildId(file);
  switch (file.kind) {
    case kOnDisk:
    case kVdso: FindElf(file, search_, binary); break;
    case kAnonymous: FindPerfMap(file, search_, binary); break;
    case kKernel:
    case kModule: kernel_.Find(file, binary); break;
    case kOneFunction:
      binary.list = std::make_shared<symbols::SymbolTable>(std::vector<symbols::Symbol>{{0, UINT64_MAX, file.path}});
      break;
    case kNameless: break;
  }
  // What the recorder saw is better than a file that nothing vouches for.
  if (binary.problem) UseEmbeddedSymbols(file, binary);
}

void Binaries::UseEmbeddedSymbols(const MappedFile& file, Binary& binary) const {
  using enum EmbeddedSymbols::Kind;
  const EmbeddedSymbols::File* const embedded = search_.features.embedded_symbols.Find(file.path);
  if (embedded == nullptr || embedded->kind == kModule || embedded->kind == kOther) return;
  const Map& map = file.first_map;
  if (embedded->kind == kElf || embedded->kind == kDex) {
    if (file.kind != MappedFile::Kind::kOnDisk && file.kind != MappedFile::Kind::kVdso) return;
    // Older versions have the lowest address of code at the start of its map.
    const uint64_t lowest_offset = embedded->lowest_offset.value_or(map.start + map.shift);
    binary.shift = embedded->kind == kElf ? embedded->lowest_address - lowest_offset : 0;
  } else {
    binary.shift = -map.shift;
  }
  binary.elf.reset();
  binary.list = std::make_shared<symbols::SymbolTable>(embedded->symbols);
  binary.problem.reset();
}

}  // namespace assay::perf
