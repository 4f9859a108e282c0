#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "model/ids.h"

namespace assay::perf {

using FileId = Id<struct FileTag>;

// A stretch of code in an address space. An address plus `shift` is its place in the file: the offset for a file on
// disk, and the address itself for anything else.
struct Map {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t shift = 0;
  FileId file;
};

// Something that holds code, as the recording describes it.
struct MappedFile {
  enum class Kind : uint8_t {
    kOnDisk,
    kVdso,
    kAnonymous,  // Written at run time. One for each process.
    kKernel,
    kModule,
    kOneFunction,  // Code that the kernel made and named, such as a BPF program. The path is its name.
    kNameless,     // No file could hold its symbols.
  };

  // What a frame is called if it has no symbol: "[libc.so.6]".
  std::string Placeholder() const;
  // As kallsyms spells it.
  std::string ModuleName() const;

  Kind kind;
  std::string path;
  std::string build_id;  // In hexadecimal, if the mapping itself has one.
  uint64_t inode = 0;
  uint64_t generation = 0;
  int32_t pid = 0;
  Map first_map;
  uint64_t first_offset = 0;
  // For the kernel: where a symbol was, by which its others can be found.
  std::string anchor;
  uint64_t anchor_address = 0;
};

// The distinct files of a recording.
class MappedFiles {
 public:
  static constexpr FileId kKernel = {0};
  static constexpr FileId kUnknown = {1};
  static constexpr FileId kHypervisor = {2};
  static constexpr FileId kGuest = {3};

  MappedFiles();

  struct Mmap {
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    std::string_view path;
    std::string_view build_id;
    uint64_t inode = 0;
    uint64_t generation = 0;
    int32_t pid = 0;
    int64_t turn = 0;
    bool is_compiled_java = false;  // simpleperf's own record of what ART compiled.
  };
  Map AddUserMap(const Mmap& mmap);
  Map AddKernelMap(const Mmap& mmap);
  Map AddKernelFunction(const Mmap& mmap);

  // Another file took its path later. perf reads build ids by path when it stops, so the recorded id is the other's.
  bool WasReplaced(const MappedFile& file) const;

  size_t size() const { return files_.size(); }
  const MappedFile& operator[](FileId id) const { return files_[id.index]; }

 private:
  Map Add(MappedFile::Kind kind, const Mmap& mmap, uint64_t shift, uint64_t identity);

  std::vector<MappedFile> files_;
  absl::flat_hash_map<std::tuple<MappedFile::Kind, std::string, std::string, uint64_t, uint64_t>, FileId> ids_;
  absl::flat_hash_map<std::string, std::pair<int64_t, FileId>> newest_by_path_;
};

// An end that would wrap stops at the last address.
inline uint64_t EndOfRange(uint64_t start, uint64_t size) { return start + size < start ? UINT64_MAX : start + size; }

}  // namespace assay::perf
