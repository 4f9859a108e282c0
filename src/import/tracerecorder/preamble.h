#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "import/tracerecorder/event.h"

namespace assay::recorder {

// What a stream or ring says before its events.
struct Preamble {
  // Enough to learn its size from.
  static constexpr size_t kLongestHeader = 88;
  static constexpr size_t kMostCores = 16;

  struct Timer {
    uint32_t type = 0;
    uint32_t period = 0;
    uint64_t frequency = 0;
    uint32_t wraps = 0;
    uint32_t latest = 0;
    uint32_t os_ticks = 0;
  };

  // An object that existed when the preamble was written.
  struct Entry {
    uint64_t address;
    Words states;
    uint32_t options;
    std::string_view name;
  };

  size_t EntrySize() const { return word * (1 + states) + 4 + name_size; }
  size_t size() const { return entries_at + entries * EntrySize(); }
  // `bytes` start at the magic, and hold all of the preamble.
  Entry EntryAt(std::string_view bytes, size_t index) const;

  std::endian order = std::endian::little;
  uint16_t version = 0;
  const Platform* platform = nullptr;
  uint8_t word = 4;
  size_t cores = 1;
  bool has_stream_per_core = false;
  Timer timer;
  size_t entries_at = 0;
  size_t entries = 0;
  size_t name_size = 0;
  size_t states = 0;
};

// Gives the reason instead if `bytes` start with no preamble that can be read. They need not hold the entries.
std::variant<Preamble, std::string> ReadPreamble(std::string_view bytes);

}  // namespace assay::recorder
