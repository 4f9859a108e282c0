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
    case kVdso: FindVdso(file, search_, binary); break;
    case kOnDisk:
      if (file.build_id.empty() && files_.WasReplaced(file)) {
        binary.build_id.clear();
        binary.problem = {Code::kMismatchedBinary, "was replaced during the recording (record with --buildid-mmap)"};
        break;
      }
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
  if (binary.problem || file.kind == kNameless) UseEmbeddedSymbols(file, binary);
}

void Binaries::UseEmbeddedSymbols(const MappedFile& file, Binary& binary) const {
  using enum EmbeddedSymbols::Kind;
  const EmbeddedSymbols::File* const embedded = search_.features.embedded_symbols.Find(file.path);
  if (embedded == nullptr || embedded->kind == kModule || embedded->kind == kOther) return;
  // The kernel's symbols and those of generated code are at their addresses, and bytecode's at its file offsets.
  const Map& map = file.first_map;
  const uint64_t to_offset = file.first_offset - map.start - map.shift;
  // A caller in bytecode is no return address, and gets back the byte that was taken off.
  binary.shift = embedded->kind == kDex ? to_offset + 1 : -map.shift;
  // Older versions have the lowest address of code at the start of its map.
  if (embedded->kind == kElf && file.kind != MappedFile::Kind::kNameless)
    binary.shift = to_offset + embedded->lowest_address - embedded->lowest_offset.value_or(file.first_offset);
  binary.elf.reset();
  binary.list = [embedded](uint64_t address) { return embedded->symbols.Find(address); };
  binary.problem.reset();
}

}  // namespace assay::perf
