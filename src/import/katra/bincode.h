#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/byte_reader.h"
#include "base/text.h"

namespace assay::katra {

// Values as bincode 1 writes them. Like a read past the end, an invalid value clears ok().
class Bincode : public ByteReader {
 public:
  using ByteReader::ByteReader;

  // Also whether an optional value follows.
  bool Bool() {
    const uint8_t byte = U8();
    if (byte > 1) Invalidate();
    return byte == 1;
  }

  template <class T>
  std::optional<T> Optional() {
    return Bool() ? std::optional(Read<T>()) : std::nullopt;
  }

  std::string_view Text() {
    const std::string_view text = Take(U64());
    if (!IsValidUtf8(text)) Invalidate();
    return text;
  }

  void Invalidate() { Take(UINT64_MAX); }
};

}  // namespace assay::katra
