#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/byte_reader.h"
#include "import/symbols/elf_file.h"

// One step of unwinding, by the call frame information in .eh_frame or .debug_frame.
namespace assay::symbols {

// Registers go by their DWARF numbers.
inline constexpr size_t kRegisters = 32;

struct Registers {
  bool Has(size_t number) const { return number < kRegisters && (known >> number & 1) != 0; }
  void Set(size_t number, std::optional<uint64_t> value) {
    values[number] = value.value_or(0);
    known = (known & ~(1U << number)) | (value ? 1U : 0U) << number;
  }

  std::array<uint64_t, kRegisters> values{};
  uint32_t known = 0;
  uint64_t pc = 0;
};

// A copy of the top of a stack.
struct StackCopy {
  std::optional<uint64_t> Word(uint64_t address) {
    if (address - start < bytes.size() && bytes.size() - (address - start) >= word_size)
      return ByteReader(bytes.substr(address - start), order).Unsigned(word_size);
    was_too_short = was_too_short || address >= start;
    return std::nullopt;
  }

  uint64_t start = 0;
  std::string_view bytes;
  size_t word_size = 8;
  std::endian order = std::endian::little;
  bool was_too_short = false;
};

// How to get the caller's registers at one address. Looking this up is slow and applying it is quick, so callers keep
// it.
class FrameRule {
 public:
  // Nothing if the file does not describe the address.
  static std::optional<FrameRule> At(ElfFile& file, uint64_t address);
  // For code that saves its caller's frame pointer where its own points, with the return address next to it.
  static FrameRule OfFramePointer(size_t frame_pointer, size_t return_address, size_t word_size);

  // There is no caller: this is where the thread began.
  bool is_outermost() const { return is_outermost_; }
  // The caller was interrupted by a signal, so its address is not one after a call.
  bool is_signal() const { return is_signal_; }

  // Makes `registers` the caller's. False if its address needs something unknown.
  bool Apply(Registers& registers, size_t stack_pointer, StackCopy& stack) const;

 private:
  // Almost every register is saved at an offset from the canonical frame address, and then needs no expression.
  struct Saved {
    size_t number;
    int64_t offset = 0;
    std::vector<Dwarf_Op> expression;
  };

  static std::optional<FrameRule> Compile(Dwarf_Frame* frame);

  std::vector<Dwarf_Op> frame_address_;
  std::vector<Saved> saved_;
  size_t return_address_ = 0;
  bool is_outermost_ = false;
  bool is_signal_ = false;
};

}  // namespace assay::symbols
