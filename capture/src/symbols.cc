#include "symbols.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

namespace assay::capture {
namespace {

constexpr const char* kProgramLink = "/proc/self/exe";

class BinaryFile {
 public:
  explicit BinaryFile(const Module& module)
      : descriptor_(open(module.is_program ? kProgramLink : module.path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (struct stat status = {}; fstat(descriptor_, &status) == 0) size_ = status.st_size;
  }
  ~BinaryFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  BinaryFile(const BinaryFile&) = delete;
  BinaryFile& operator=(const BinaryFile&) = delete;

  // All of them or none.
  template <class Item>
  std::vector<Item> Read(uint64_t offset, uint64_t count) const {
    if (offset > size_ || count > (size_ - offset) / sizeof(Item)) return {};
    std::vector<Item> items(count);
    const size_t bytes = count * sizeof(Item);
    if (pread(descriptor_, items.data(), bytes, static_cast<off_t>(offset)) != static_cast<ssize_t>(bytes)) return {};
    return items;
  }

 private:
  int descriptor_;
  uint64_t size_ = 0;
};

std::string_view FindBuildId(std::string_view notes) {
  const auto padded = [](size_t size) { return (size + 3) & ~size_t{3}; };
  for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const size_t start = sizeof note + padded(note.n_namesz);
    if (start + padded(note.n_descsz) > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU"))
      return notes.substr(start, note.n_descsz);
    notes.remove_prefix(start + padded(note.n_descsz));
  }
  return {};
}

Module Describe(const dl_phdr_info& info) {
  Module module = {.path = info.dlpi_name,
                   .bias = info.dlpi_addr,
                   .segments = {info.dlpi_phdr, info.dlpi_phdr + info.dlpi_phnum},
                   .is_program = info.dlpi_name[0] == '\0'};
  if (module.is_program) {
    std::array<char, PATH_MAX> path;
    module.path.assign(path.data(), std::max<ssize_t>(readlink(kProgramLink, path.data(), path.size()), 0));
  }
  for (const ElfW(Phdr) & segment : module.segments) {
    if (segment.p_type != PT_NOTE || !module.build_id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    module.build_id = FindBuildId({reinterpret_cast<const char*>(module.bias + segment.p_vaddr), segment.p_memsz});
  }
  return module;
}

bool IsFileOf(const Module& module, const BinaryFile& file, const ElfW(Ehdr) & header) {
  const auto segments = file.Read<ElfW(Phdr)>(header.e_phoff, header.e_phnum);
  if (segments.empty() || segments.size() != module.segments.size() ||
      std::memcmp(segments.data(), module.segments.data(), segments.size() * sizeof segments[0]) != 0)
    return false;
  return module.build_id.empty() || std::ranges::any_of(segments, [&](const ElfW(Phdr) & segment) {
           if (segment.p_type != PT_NOTE) return false;
           const std::vector<char> notes = file.Read<char>(segment.p_offset, segment.p_filesz);
           return FindBuildId({notes.data(), notes.size()}) == module.build_id;
         });
}

const ElfW(Phdr) * CodeSegmentAt(const Module& module, uint64_t file_address) {
  const auto found = std::ranges::find_if(module.segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
           file_address - segment.p_vaddr < segment.p_memsz;
  });
  return found != module.segments.end() ? &*found : nullptr;
}

// Where the x86 call that ends at this address leads, or 0. The code is read from the file, since the module may be
// unloaded at any moment.
uint64_t CalleeBefore(const Module& module, uint64_t file_address) {
  constexpr uint8_t kCall = 0xE8;
  int32_t distance = 0;
  const uint64_t start = file_address - 1 - sizeof distance;
  const ElfW(Phdr)* const segment = CodeSegmentAt(module, start);
  if (segment == nullptr) return 0;
  const auto code = BinaryFile(module).Read<uint8_t>(start - segment->p_vaddr + segment->p_offset, 1 + sizeof distance);
  if (code.empty() || code[0] != kCall) return 0;
  std::memcpy(&distance, &code[1], sizeof distance);
  return file_address + distance;
}

}  // namespace

FunctionTable::FunctionTable(const Module& module) {
  const BinaryFile file(module);
  const auto header = file.Read<ElfW(Ehdr)>(0, 1);
  if (header.empty() || !IsFileOf(module, file, header[0])) return;
  const auto sections = file.Read<ElfW(Shdr)>(header[0].e_shoff, header[0].e_shnum);
  auto table = std::ranges::find(sections, uint32_t{SHT_SYMTAB}, &ElfW(Shdr)::sh_type);
  if (table == sections.end()) table = std::ranges::find(sections, uint32_t{SHT_DYNSYM}, &ElfW(Shdr)::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return;

  names_ = file.Read<char>(sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
  names_.push_back('\0');
  functions_ = file.Read<ElfW(Sym)>(table->sh_offset, table->sh_size / sizeof(ElfW(Sym)));
  std::erase_if(functions_, [&](const ElfW(Sym) & symbol) {
    return ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 || symbol.st_name >= names_.size();
  });
  std::ranges::sort(functions_, {}, &ElfW(Sym)::st_value);
}

FunctionTable::Function FunctionTable::At(uint64_t file_address) const {
  const auto next = std::ranges::upper_bound(functions_, file_address, {}, &ElfW(Sym)::st_value);
  if (next == functions_.begin() || file_address - next[-1].st_value >= next[-1].st_size) return {};
  return {&names_[next[-1].st_name], next[-1].st_value};
}

std::mutex& Symbols::loader_mutex() {
  static constinit std::mutex mutex;
  return mutex;
}

void Symbols::Refresh() {
  struct Listing {
    uint64_t known_version;
    uint64_t version = 0;
    std::vector<Module> modules;
  } listing = {version_};
  const auto add = [](dl_phdr_info* info, size_t /*size*/, void* data) {
    Listing& so_far = *static_cast<Listing*>(data);
    so_far.version = info->dlpi_adds + info->dlpi_subs;
    if (so_far.version == so_far.known_version) return 1;
    so_far.modules.push_back(Describe(*info));
    return 0;
  };
  {
    const std::lock_guard lock(loader_mutex());
    dl_iterate_phdr(add, &listing);
  }
  if (listing.version == version_) return;
  version_ = listing.version;
  callees_.clear();
  for (Known& known : known_) known.is_loaded = std::erase(listing.modules, known.module) > 0;
  for (Module& module : listing.modules) known_.push_back({std::move(module)});
}

Symbols::Place Symbols::Find(uintptr_t address) {
  for (Known& known : known_) {
    const uint64_t file_address = address - known.module.bias;
    if (!known.is_loaded || CodeSegmentAt(known.module, file_address) == nullptr) continue;
    if (!known.functions) known.functions = std::make_unique<FunctionTable>(known.module);
    return {&known.module, file_address, known.functions->At(file_address)};
  }
  return {};
}

bool Symbols::IsReturnFrom(uintptr_t address, uintptr_t instruction) {
  const Place caller = Find(address);
  const Place callee = Find(instruction);
  if (caller.module != callee.module || callee.function.name.empty()) return false;
  const auto [known, is_new] = callees_.try_emplace(address);
  if (is_new) known->second = CalleeBefore(*caller.module, caller.file_address);
  return known->second == callee.function.start;
}

}  // namespace assay::capture
