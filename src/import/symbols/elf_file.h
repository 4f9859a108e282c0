#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "import/symbols/debug_entries.h"
#include "import/symbols/symbol_table.h"

namespace assay::symbols {

// An executable or shared library, with its separate debug file if it has one.
// Addresses are the file's own, as its symbols have them. Any thread may call any method.
class ElfFile {
 public:
  // Gives the places where a debug file may be, from the build id and the name in .gnu_debuglink, either of them empty.
  using DebugPaths = std::function<std::vector<std::string>(std::string_view build_id, std::string_view link)>;

  // Null unless `path` is a regular file that holds a program.
  static std::unique_ptr<ElfFile> Open(const std::string& path, DebugPaths debug_paths);

  const std::string& path() const { return path_; }
  // In hexadecimal. Empty if there is none.
  const std::string& build_id() const { return build_id_; }

  // Nothing unless this byte of the file is loaded as code.
  std::optional<uint64_t> AddressOf(uint64_t file_offset) const;
  bool HasCodeIn(uint64_t file_offset, uint64_t size) const;
  // From this byte of the file to the end of its segment. Empty unless it is code.
  std::string_view CodeAt(uint64_t file_offset) const;

  // The first call reads the symbols.
  const SymbolTable& symbols();

  // The first call reads them. They have no units if there is no debug information.
  void WithDebugEntries(const std::function<void(const DebugEntries&)>& read);

  // elfutils is not thread-safe, so whoever reads its tables holds the file meanwhile.
  template <class Reader>
  auto WithModule(const Reader& read) {
    const std::scoped_lock lock(mutex_);
    return read(module_);
  }

 private:
  struct Segment {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
  };

  ElfFile(std::string path, DebugPaths debug_paths) : path_(std::move(path)), debug_paths_(std::move(debug_paths)) {}
  static int FindDebugFile(Dwfl_Module* module, void** self, const char* name, Dwarf_Addr base, const char* file,
                           const char* link, GElf_Word link_crc, char** found_path);
  // Returns a descriptor, or -1.
  int OpenDebugFile(std::string_view build_id, const char* link, uint32_t link_crc) const;
  void OpenDebugEntries();
  const Segment* SegmentAt(uint64_t file_offset) const;

  std::string path_;
  DebugPaths debug_paths_;
  std::string build_id_;
  std::string_view image_;
  std::vector<Segment> code_;

  std::mutex mutex_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, &dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::optional<DebugEntries> shared_entries_;
  std::optional<DebugEntries> entries_;
  std::once_flag has_symbols_;
  SymbolTable symbols_;
  std::deque<std::string> stub_names_;
};

std::string ToHex(std::string_view bytes);

}  // namespace assay::symbols
