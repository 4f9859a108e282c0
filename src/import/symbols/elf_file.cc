#include "import/symbols/elf_file.h"

#include <absl/strings/escaping.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "import/symbols/elf_sections.h"
#include "import/symbols/elf_symbols.h"

namespace assay::symbols {
namespace {

// A recording can name any path, and a pipe or device there would never finish opening.
int OpenRegularFile(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
}

std::string BuildIdOf(Elf* elf) {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
  return size > 0 ? ToHex({static_cast<const char*>(bytes), static_cast<size_t>(size)}) : "";
}

std::string_view ImageOf(Elf* elf) {
  size_t size = 0;
  const char* const bytes = elf_rawfile(elf, &size);
  return bytes != nullptr ? std::string_view(bytes, size) : std::string_view();
}

bool IsDebugFileFor(int descriptor, std::string_view build_id, uint32_t link_crc) {
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), &elf_end);
  if (!elf) return false;
  if (!build_id.empty()) return BuildIdOf(elf.get()) == build_id;
  const std::string_view image = ImageOf(elf.get());
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(image.data()), image.size()) == link_crc;
}

}  // namespace

std::string ToHex(std::string_view bytes) { return absl::BytesToHexString({bytes.data(), bytes.size()}); }

int ElfFile::OpenDebugFile(std::string_view build_id, const char* link, uint32_t link_crc) const {
  for (const std::string& path : debug_paths_(build_id, link != nullptr ? link : "")) {
    const int descriptor = path == path_ ? -1 : OpenRegularFile(path);
    if (descriptor < 0) continue;
    if (IsDebugFileFor(descriptor, build_id, link_crc)) return descriptor;
    close(descriptor);
  }
  return -1;
}

// Ours rather than the standard search, which knows no symfs and may ask a server.
int ElfFile::FindDebugFile(Dwfl_Module* module, void** self, const char* /*name*/, Dwarf_Addr /*base*/,
                           const char* /*file*/, const char* link, GElf_Word link_crc, char** /*found_path*/) {
  // Once the debug file is open, the question is about dwz's shared file, which holds no symbols or frames.
  Dwarf_Addr bias = 0;
  dwfl_module_info(module, nullptr, nullptr, nullptr, &bias, nullptr, nullptr, nullptr);
  const auto& file = *static_cast<const ElfFile*>(*self);
  return bias == static_cast<Dwarf_Addr>(-1) ? file.OpenDebugFile(file.build_id_, link, link_crc) : -1;
}

void ElfFile::OpenDebugEntries() {
  GElf_Addr bias = 0;
  Elf* const elf = dwfl_module_getelf(module_, &bias);
  bool has_own = false;
  ForEachSection(elf,
                 [&](Elf_Scn*, const GElf_Shdr&, std::string_view name) { has_own |= name.ends_with("debug_info"); });
  GElf_Word link_crc = 0;
  const char* const link = dwelf_elf_gnu_debuglink(elf, &link_crc);
  Dwarf* const dwarf =
      entries_.emplace(has_own ? OpenRegularFile(path_) : OpenDebugFile(build_id_, link, link_crc)).dwarf();
  if (dwarf == nullptr) return;

  // dwz moves what several debug files share into another. Left to itself, libdw would take any file of that name.
  const char* name = nullptr;
  const void* id = nullptr;
  if (const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id); size > 0) {
    const std::string shared_id = ToHex({static_cast<const char*>(id), static_cast<size_t>(size)});
    if (shared_entries_.emplace(OpenDebugFile(shared_id, name, 0)).dwarf() == nullptr) return;
    dwarf_setalt(dwarf, shared_entries_->dwarf());
  }
  entries_->ListUnits();
}

void ElfFile::WithDebugEntries(const std::function<void(const DebugEntries&)>& read) {
  const std::scoped_lock lock(mutex_);
  if (!entries_) OpenDebugEntries();
  read(*entries_);
}

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path, DebugPaths debug_paths) {
  static constexpr Dwfl_Callbacks kCallbacks = {.find_debuginfo = FindDebugFile};
  const int descriptor = OpenRegularFile(path);
  if (descriptor < 0) return nullptr;
  std::unique_ptr<ElfFile> file(new ElfFile(path, std::move(debug_paths)));
  file->session_.reset(dwfl_begin(&kCallbacks));
  file->module_ = dwfl_report_elf(file->session_.get(), "", path.c_str(), descriptor, 0, true);
  if (file->module_ == nullptr) {
    close(descriptor);
    return nullptr;
  }
  dwfl_report_end(file->session_.get(), nullptr, nullptr);
  void** self = nullptr;
  dwfl_module_info(file->module_, &self, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  *self = file.get();

  GElf_Addr bias = 0;
  Elf* const elf = dwfl_module_getelf(file->module_, &bias);
  size_t segments = 0;
  if (elf == nullptr || elf_getphdrnum(elf, &segments) != 0) return nullptr;
  file->build_id_ = BuildIdOf(elf);
  file->image_ = ImageOf(elf);
  for (size_t index = 0; index < segments; ++index) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf, static_cast<int>(index), &segment) == nullptr) break;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || segment.p_filesz == 0) continue;
    if (segment.p_offset > file->image_.size() || segment.p_filesz > file->image_.size() - segment.p_offset) continue;
    file->code_.push_back({segment.p_offset, segment.p_filesz, segment.p_vaddr});
  }
  return file->code_.empty() ? nullptr : std::move(file);
}

const ElfFile::Segment* ElfFile::SegmentAt(uint64_t file_offset) const {
  for (const Segment& segment : code_) {
    if (file_offset - segment.offset < segment.size) return &segment;
  }
  return nullptr;
}

std::optional<uint64_t> ElfFile::AddressOf(uint64_t file_offset) const {
  const Segment* const segment = SegmentAt(file_offset);
  return segment != nullptr ? std::optional(file_offset - segment->offset + segment->address) : std::nullopt;
}

bool ElfFile::HasCodeIn(uint64_t file_offset, uint64_t size) const {
  return SegmentAt(file_offset) != nullptr ||
         std::any_of(code_.begin(), code_.end(), [&](const Segment& each) { return each.offset - file_offset < size; });
}

std::string_view ElfFile::CodeAt(uint64_t file_offset) const {
  const Segment* const segment = SegmentAt(file_offset);
  return segment != nullptr ? image_.substr(file_offset, segment->offset + segment->size - file_offset) : "";
}

const SymbolTable& ElfFile::symbols() {
  std::call_once(has_symbols_, [&] {
    symbols_ = WithModule([&](Dwfl_Module* module) { return ReadElfSymbols(module, stub_names_); });
  });
  return symbols_;
}

}  // namespace assay::symbols
