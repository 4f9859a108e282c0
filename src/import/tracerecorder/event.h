#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/byte_reader.h"
#include "import/tracerecorder/event_types.h"

namespace assay::recorder {

template <class T>
T Load(const char* at, std::endian order) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return order == std::endian::native ? value : SwapBytes(value);
}

// An event's parameters, in the target's words.
struct Words {
  const char* data = nullptr;
  uint8_t count = 0;
  uint8_t width = 4;
  std::endian order = std::endian::native;

  uint64_t operator[](size_t index) const {
    return width == 4 ? Load<uint32_t>(data + 4 * index, order) : Load<uint64_t>(data + 8 * index, order);
  }

  // kUnknownValue past the end.
  int64_t Value(size_t index, bool is_signed) const {
    if (index >= count) return kUnknownValue;
    const uint64_t word = (*this)[index];
    return is_signed && width == 4 ? static_cast<int32_t>(word) : static_cast<int64_t>(word);
  }

  std::string_view Text(size_t first) const {
    const std::string_view rest(data + first * width, first < count ? (count - first) * width : 0);
    return rest.substr(0, rest.find('\0'));
  }
};

// A size or level. None is so large that a sum of them could overflow.
inline int64_t AsAmount(int64_t value) { return value >= 0 && value <= INT32_MAX ? value : kUnknownValue; }

struct Event {
  int64_t ticks;
  uint64_t offset;  // Into the input.
  Words words;
  uint16_t type;  // Into `Platform::types`.
  uint8_t core = 0;
  bool has_failed = false;  // Whatever its type says.
};

// Where the trace is whole. State from before the latest loss is void, which each part notices when it next looks,
// so that a loss costs the same however many objects there are.
struct Continuity {
  bool IsBlind(int64_t ts) const { return ts < blind_until; }

  uint32_t epoch = 0;  // The number of losses so far.
  // Other cores go on while one loses events.
  int64_t blind_until = kUnknownTime;
};

}  // namespace assay::recorder
