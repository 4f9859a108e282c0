#pragma once

#include <link.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace assay::capture {

// The program or one of its libraries, as it is loaded.
struct Module {
  std::string path;
  std::string build_id;
  uintptr_t bias = 0;  // Its addresses in memory, less those in its file.
  std::vector<ElfW(Phdr)> segments;
  bool is_program = false;

  bool operator==(const Module& other) const {
    return bias == other.bias && path == other.path && build_id == other.build_id;
  }
};

// The functions of one module, from its file's symbol table. There are none if the file has been replaced.
class FunctionTable {
 public:
  explicit FunctionTable(const Module& module);

  struct Function {
    std::string_view name;  // Mangled, and empty if unknown.
    uint64_t start = 0;
  };

  Function At(uint64_t file_address) const;

 private:
  std::vector<ElfW(Sym)> functions_;  // By address.
  std::vector<char> names_;
};

// Names code in this process, so that the trace can be read without its binaries.
class Symbols {
 public:
  struct Place {
    const Module* module = nullptr;  // Null if the address is in no module's code.
    uint64_t file_address = 0;
    FunctionTable::Function function;
  };

  // Held while the loader's list is locked, since a child forked just then could never load a library.
  static std::mutex& loader_mutex();

  // Notices libraries that have been loaded or unloaded.
  void Refresh();
  // Changes when an address may have come to mean something else.
  uint64_t version() const { return version_; }
  Place Find(uintptr_t address);
  // Whether `address` follows a direct call of the function that `instruction` is in.
  bool IsReturnFrom(uintptr_t address, uintptr_t instruction);

 private:
  struct Known {
    Module module;
    std::unique_ptr<FunctionTable> functions;
    bool is_loaded = true;
  };

  std::deque<Known> known_;
  std::unordered_map<uintptr_t, uint64_t> callees_;  // By return address.
  uint64_t version_ = 0;
};

}  // namespace assay::capture
