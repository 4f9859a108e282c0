#include "import/perf/binaries.h"

#include "import/perf/user_binaries.h"

namespace assay::perf {

Binaries::Binaries(const MappedFiles& files, const BinarySearch& search, Preloader& preloader)
    : files_(files),
      search_(search),
      preloader_(preloader),
      kernel_(search, preloader.kallsyms(), files[MappedFiles::kKernel], RecordedBuildId(files[MappedFiles::kKernel])),
      slots_(files.size()) {}

const Binary& Binaries::operator[](FileId file) {
  Slot& slot = slots_[file.index];
  std::call_once(slot.is_found, [&] { Find(files_[file], slot.binary); });
  return slot.binary;
}

void Binaries::Close(FileId file) {
  slots_[file.index].binary.elf.reset();
  slots_[file.index].binary.list = nullptr;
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
    case kVdso:
      binary.elf = preloader_.Take(file.path, binary.build_id);
      if (!binary.elf) FindElf(file, search_, binary);
      break;
    case kAnonymous: FindPerfMap(file, search_, binary); break;
    case kKernel:
    case kModule: kernel_.Find(file, binary); break;
    case kOneFunction:
      binary.list = [&file](uint64_t /*address*/) { return symbols::Symbol{0, UINT64_MAX, file.path}; };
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
  binary.list = [table = symbols::SymbolTable(embedded->symbols)](uint64_t address) { return table.Find(address); };
  binary.problem.reset();
}

}  // namespace assay::perf
