#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/symbols/symbol_table.h"

// Symbols as lines of text.
namespace assay::symbols {

struct BadLines {
  // "2 lines unlike 'START SIZE NAME', from line 7"
  std::string Describe(std::string_view form) const;

  uint64_t count = 0;
  uint64_t first = 0;  // From 1.
};

// A copy of /proc/kallsyms, or a System.map: "ffffffff81000000 T _text", and "[module]" after a module's symbols.
// They have no sizes, so each runs to the next.
class Kallsyms {
 public:
  // The symbols of the kernel itself, or of one module.
  class Part {
   public:
    Symbol Find(uint64_t address) const;
    // UINT64_MAX if it has none.
    uint64_t FirstCode() const;

   private:
    friend class Kallsyms;
    struct Entry {
      uint64_t address;
      uint32_t name_offset;
      uint32_t name_size;  // 0 for data, which only ends the code before it.
    };
    std::string names_;
    std::vector<Entry> entries_;
  };

  explicit Kallsyms(std::string_view text);

  // A symbol that is lost would lend its code to the one before, so a list with bad lines should not be used.
  BadLines bad_lines() const { return bad_lines_; }
  // Whether it has any address but 0, which is what the kernel shows to those who may not see them.
  bool has_addresses() const { return !core_.entries_.empty(); }

  const Part& core() const { return core_; }
  const Part* FindModule(std::string_view name) const;
  // The address of "_text" or "_stext", by which a recording says where the kernel was loaded.
  std::optional<uint64_t> Anchor(std::string_view name) const;

 private:
  BadLines bad_lines_;
  Part core_;
  std::map<std::string, uint64_t, std::less<>> anchors_;
  std::map<std::string, Part, std::less<>> modules_;
};

// What a JIT compiler writes to perf-PID.map: "7f01a000 2c name". A later line wins over an earlier one.
// The text must outlive it.
struct PerfMap {
  explicit PerfMap(std::string_view text);

  SymbolTable symbols;
  BadLines bad_lines;
  bool reuses_addresses = false;  // Lines have no times, so a name may then be that of later code.
};

}  // namespace assay::symbols
