#include "import/perf/mapped_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "import/perf/features.h"
#include "import/symbols/elf_file.h"

namespace assay::perf {
namespace {

bool IsAnonymous(std::string_view path) {
  static constexpr std::array kPrefixes = {"//anon",  "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "/memfd:", "[anon",     "[heap]",         "[stack"};
  return path.empty() ||
         std::any_of(kPrefixes.begin(), kPrefixes.end(), [&](const char* prefix) { return path.starts_with(prefix); });
}

}  // namespace

std::string MappedFile::Placeholder() const {
  if (kind == Kind::kKernel) return "[kernel]";
  if (kind == Kind::kAnonymous) return "[anon]";
  return path.starts_with('[') && path.ends_with(']') ? path : fmt::format("[{}]", path.substr(path.rfind('/') + 1));
}

std::string MappedFile::ModuleName() const {
  std::string name = path.substr(path.starts_with('[') ? 1 : path.rfind('/') + 1);
  name.resize(std::min(name.find_first_of(".]"), name.size()));
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

MappedFiles::MappedFiles()
    : files_{{MappedFile::Kind::kKernel, std::string(kKernelName)},
             {MappedFile::Kind::kNameless, "[unknown]"},
             {MappedFile::Kind::kNameless, "[hypervisor]"},
             {MappedFile::Kind::kNameless, "[guest]"}} {}

Map MappedFiles::Add(MappedFile::Kind kind, const Mmap& mmap, uint64_t shift, uint64_t identity) {
  std::string build_id = symbols::ToHex(mmap.build_id);
  const uint64_t generation = kind == MappedFile::Kind::kOnDisk ? mmap.generation : 0;
  const auto [entry, added] =
      ids_.try_emplace({kind, std::string(mmap.path), build_id, identity, generation}, FileId::At(files_.size()));
  const Map map = {mmap.start, EndOfRange(mmap.start, mmap.size), shift, entry->second};
  if (added)
    files_.push_back(
        {kind, std::string(mmap.path), std::move(build_id), mmap.inode, generation, mmap.pid, map, mmap.offset});
  if (kind == MappedFile::Kind::kOnDisk && mmap.inode != 0) {
    auto& newest = newest_by_path_[std::string(mmap.path)];
    if (mmap.turn >= newest.first) newest = {mmap.turn, map.file};
  }
  return map;
}

// What the recorder made up has no generation.
bool MappedFiles::WasReplaced(const MappedFile& file) const {
  const auto found = newest_by_path_.find(file.path);
  if (file.inode == 0 || found == newest_by_path_.end()) return false;
  const MappedFile& newest = files_[found->second.second.index];
  return newest.inode != file.inode ||
         (newest.generation != file.generation && newest.generation != 0 && file.generation != 0);
}

Map MappedFiles::AddUserMap(const Mmap& mmap) {
  using enum MappedFile::Kind;
  if (mmap.is_compiled_java) return Add(kNameless, mmap, 0, 0);
  if (IsAnonymous(mmap.path)) return Add(kAnonymous, mmap, 0, static_cast<uint32_t>(mmap.pid));
  if (mmap.path == "[vdso]") return Add(kVdso, mmap, -mmap.start, mmap.start > UINT32_MAX ? 64 : 32);
  if (mmap.path.starts_with('[')) return Add(kNameless, mmap, 0, 0);
  return Add(kOnDisk, mmap, mmap.offset - mmap.start, mmap.inode);
}

Map MappedFiles::AddKernelMap(const Mmap& mmap) {
  if (IsModulePath(mmap.path)) return Add(MappedFile::Kind::kModule, mmap, 0, mmap.start);
  // "[kernel.kallsyms]_text", with the address of that symbol for an offset.
  MappedFile& kernel = files_[kKernel.index];
  if (mmap.path.starts_with(kKernelName) && kernel.anchor.empty()) {
    kernel.anchor = mmap.path.substr(kKernelName.size());
    kernel.anchor_address = mmap.offset;
    kernel.build_id = symbols::ToHex(mmap.build_id);
  }
  return {mmap.start, EndOfRange(mmap.start, mmap.size), 0, kKernel};
}

Map MappedFiles::AddKernelFunction(const Mmap& mmap) { return Add(MappedFile::Kind::kOneFunction, mmap, 0, 0); }

}  // namespace assay::perf
