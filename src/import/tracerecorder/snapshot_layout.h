#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace assay::recorder {

// A snapshot's header and tables, which it points into.
struct SnapshotLayout {
  // They lie within this many bytes of the marker.
  static constexpr size_t kLongest = size_t{1} << 20;

  struct Class {
    uint32_t objects;
    uint32_t name_size;
    uint32_t size;
    uint32_t start;
  };
  struct Object {
    std::string_view name;  // Empty if it has none.
    uint8_t state;
    uint8_t priority;
  };
  struct Symbol {
    std::string_view text;
    uint16_t channel;
  };

  std::optional<Object> FindObject(size_t class_index, uint32_t handle) const;
  std::optional<Symbol> FindSymbol(uint32_t reference) const;
  bool StoppedWhenFull() const { return !has_wrapped && next == capacity; }

  std::endian order = std::endian::little;
  uint8_t minor_version = 0;
  uint32_t size = 0;
  uint32_t capacity = 0;  // In records, as is `next`.
  uint32_t next = 0;
  bool has_wrapped = false;
  bool was_active = false;
  bool has_floats = false;
  bool has_error = false;
  uint32_t frequency = 0;
  uint64_t last_time = 0;
  uint32_t heap_in_use = 0;
  std::optional<uint32_t> heap_peak;
  std::vector<Class> classes;
  std::string_view objects;
  std::string_view symbols;
  std::string_view description;  // After an error, its text.
  size_t records_at = 0;
};

// `bytes` start at the marker. Gives the reason instead if no snapshot does.
std::variant<SnapshotLayout, std::string> ReadSnapshotLayout(std::string_view bytes);

}  // namespace assay::recorder
