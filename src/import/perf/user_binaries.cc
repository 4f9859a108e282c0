#include "import/perf/user_binaries.h"

#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "assay/error.h"
#include "base/input.h"
#include "import/symbols/symbol_lists.h"

namespace assay::perf {
namespace {

using symbols::ElfFile;

std::unique_ptr<ElfFile> OpenElf(const std::string& local_path, const std::string& recorded_path,
                                 const BinarySearch& search) {
  return ElfFile::Open(local_path, [&search, recorded_path](std::string_view build_id, std::string_view link) {
    const std::string debug_root = search.symfs + "/usr/lib/debug";
    const std::string folder = recorded_path.substr(0, recorded_path.rfind('/') + 1);
    std::vector<std::string> paths;
    if (!build_id.empty()) paths.push_back(fmt::format("{}/.build-id/{}.debug", debug_root, BuildIdPath(build_id)));
    if (const std::string cached = search.CacheFolder(build_id); !cached.empty()) paths.push_back(cached + "/debug");
    for (const std::string& place : {search.symfs + folder, search.symfs + folder + ".debug/", debug_root + folder}) {
      if (!link.empty()) paths.push_back(fmt::format("{}{}", place, link));
    }
    if (link.starts_with('/')) paths.push_back(fmt::format("{}{}", search.symfs, link));
    for (const std::string& stem : {debug_root + recorded_path, search.symfs + recorded_path}) {
      if (!build_id.empty()) paths.insert(paths.end(), {stem + ".debug", stem});
    }
    return paths;
  });
}

// Why a file that no build id vouches for is not the one that was mapped. Empty if nothing speaks against it.
std::string DoubtAbout(const ElfFile& elf, const MappedFile& file, const BinarySearch& search) {
  if (!elf.HasCodeIn(file.first_map.start + file.first_map.shift, file.first_map.end - file.first_map.start))
    return "has no code where the recording mapped it";
  if (!search.symfs.empty()) return "";
  struct stat status {};
  const bool is_same_file =
      stat(elf.path().c_str(), &status) == 0 &&
      (file.inode != 0 ? status.st_ino == file.inode && search.MayBeSameHost() : search.IsSameHost());
  if (!is_same_file)
    return "has no build id in the recording, and is not the file that was mapped (--symfs / uses it anyway)";
  // A copy can set the time of modification back, but not that of change. perf's cache moves that, with a link.
  const timespec changed = status.st_nlink == 1 ? status.st_ctim : status.st_mtim;
  if (std::max(Nanoseconds(changed), Nanoseconds(status.st_mtim)) > search.recording_time)
    return "has changed since the recording (--symfs / uses it anyway)";
  return "";
}

// The kernel gives every process the same one, so ours will do for a recording of this kernel.
bool FindOwnVdso(const MappedFile& file, const BinarySearch& search, Binary& binary) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it.
  const auto* const header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr || !search.IsOwnRoot()) return false;
  const bool is_ours = search.IsSameHost() && search.IsSameRelease() && file.first_map.start > UINT32_MAX;
  if (binary.build_id.empty() && !is_ours) return false;
  const int descriptor = memfd_create("vdso", MFD_CLOEXEC);
  if (descriptor < 0) return false;
  SeekableFile copy(descriptor, "a copy of the vDSO", 0);
  copy.Append({reinterpret_cast<const char*>(header), header->e_shoff + size_t{header->e_shnum} * header->e_shentsize});
  std::unique_ptr<ElfFile> elf = OpenElf(fmt::format("/proc/self/fd/{}", descriptor), file.path, search);
  if (elf && (binary.build_id.empty() || IsSameBuild(binary.build_id, elf->build_id()))) binary.elf = std::move(elf);
  return binary.elf != nullptr;
}

bool FindInCache(const MappedFile& file, const BinarySearch& search, Binary& binary) {
  constexpr size_t kPaddedId = 40;
  // Older recordings pad an id of 8 or 16 bytes, and newer caches do not.
  for (const size_t digits : {kPaddedId, size_t{32}, size_t{16}}) {
    const std::string_view id = std::string_view(binary.build_id).substr(0, digits);
    const std::string folder = IsSameBuild(binary.build_id, id) ? search.CacheFolder(id) : "";
    if (folder.empty()) continue;
    for (const std::string& path : {folder + (file.kind == MappedFile::Kind::kVdso ? "/vdso" : "/elf"), folder}) {
      binary.elf = OpenElf(path, file.path, search);
      if (binary.elf && IsSameBuild(binary.build_id, binary.elf->build_id())) return true;
    }
  }
  binary.elf.reset();
  return false;
}

}  // namespace

void FindVdso(const MappedFile& file, const BinarySearch& search, Binary& binary) {
  if (!FindInCache(file, search, binary) && !FindOwnVdso(file, search, binary))
    binary.problem = {Code::kMissingBinary, "is not in perf's build-id cache, nor known to be this kernel's"};
}

void FindElf(const MappedFile& file, const BinarySearch& search, Binary& binary) {
  constexpr std::string_view kDeleted = " (deleted)";
  const std::string path =
      file.path.substr(0, file.path.size() - (file.path.ends_with(kDeleted) ? kDeleted.size() : 0));
  const std::string local_path = search.symfs + (path.starts_with('/') ? "" : "/") + path;
  std::unique_ptr<ElfFile> elf = OpenElf(local_path, path, search);

  std::string doubt;
  if (elf && binary.build_id.empty()) {
    doubt = DoubtAbout(*elf, file, search);
  } else if (elf && !IsSameBuild(binary.build_id, elf->build_id())) {
    doubt = fmt::format("was recorded with build id {}, but has {}", binary.build_id,
                        elf->build_id().empty() ? "none" : elf->build_id());
  }
  if (elf && doubt.empty()) {
    binary.elf = std::move(elf);
    if (binary.build_id.empty() && !search.symfs.empty())
      binary.problem = {Code::kUnverifiedBinary, "has no build id in the recording"};
  } else if (FindInCache(file, search, binary)) {
    return;
  } else if (elf) {
    binary.problem = {Code::kMismatchedBinary, doubt};
  } else if (std::error_code error; std::filesystem::exists(local_path, error)) {
    binary.problem = {Code::kMissingBinary, "cannot be read as an ELF program"};
  } else {
    binary.problem = {Code::kMissingBinary,
                      search.symfs.empty() ? "is not on this machine" : "is not under " + search.symfs};
  }
}

void FindPerfMap(const MappedFile& file, const BinarySearch& search, Binary& binary) {
  const std::string name = fmt::format("perf-{}.map", file.pid);
  const std::array<std::string, 3> paths = {search.symfs.empty() ? "" : search.symfs + "/tmp/" + name,
                                            search.recording_folder.empty() ? "" : search.recording_folder / name,
                                            "/tmp/" + name};
  binary.problem = {Code::kMissingBinary, fmt::format("holds generated code, and there is no /tmp/{}", name)};
  for (const std::string& path : paths) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) continue;
    const auto text = std::make_shared<std::string>();
    try {
      *text = ReadText(path, kLargestSymbolList, "symbols");
    } catch (const Error& error) {
      binary.problem = {Code::kMissingBinary, fmt::format("holds generated code, but {}", error.what())};
      continue;
    }
    const auto map = std::make_shared<symbols::PerfMap>(*text);
    binary.list = [text, map](uint64_t address) { return map->symbols.Find(address); };
    binary.problem.reset();
    if (&path == &paths.back() && !search.MayBeSameHost())
      binary.problem = {Code::kUnverifiedBinary,
                        fmt::format("is named by {}, although it ran on another machine", path)};
    if (map->reuses_addresses)
      binary.problem = {
          Code::kUnverifiedBinary,
          fmt::format("is named by {}, which gives some addresses to several functions; the last is used", path)};
    if (const symbols::BadLines bad = map->bad_lines; bad.count > 0)
      binary.problem = {Code::kBadSymbols,
                        fmt::format("is named by {}, which has {}", path, bad.Describe("START SIZE NAME"))};
    return;
  }
}

}  // namespace assay::perf
