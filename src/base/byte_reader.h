#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace assay {

template <class T>
T SwapBytes(T value) {
  static_assert(std::is_integral_v<T>);
  return static_cast<T>(__builtin_bswap64(static_cast<uint64_t>(value)) >> (64 - 8 * sizeof(T)));
}

// Reads binary fields in order, at any alignment. A read past the end gives zeros and clears ok(), so that a parser
// can read a whole structure and check once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::endian order = std::endian::little) : rest_(bytes), order_(order) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  std::endian order() const { return order_; }

  template <class T>
  T Read() {
    T value = 0;
    if (rest_.size() < sizeof(T)) {
      Fail();
      return value;
    }
    std::memcpy(&value, rest_.data(), sizeof(T));
    rest_.remove_prefix(sizeof(T));
    return order_ == std::endian::native ? value : SwapBytes(value);
  }

  uint8_t U8() { return Read<uint8_t>(); }
  uint16_t U16() { return Read<uint16_t>(); }
  uint32_t U32() { return Read<uint32_t>(); }
  uint64_t U64() { return Read<uint64_t>(); }
  int32_t I32() { return Read<int32_t>(); }

  // An unsigned number of 1, 2, 4 or 8 bytes.
  uint64_t Unsigned(size_t width) { return width == 1 ? U8() : width == 2 ? U16() : width == 4 ? U32() : U64(); }

  // The next `count` items of `width` bytes each.
  std::string_view Take(uint64_t count, size_t width = 1) {
    uint64_t size = 0;
    if (__builtin_mul_overflow(count, width, &size) || size > rest_.size()) return Fail();
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  // Text that ends in a zero byte, which is passed over.
  std::string_view TakeText() {
    const std::string_view text = Take(rest_.find('\0'));
    Take(1);
    return text;
  }

  // Text in a field of `width` bytes, up to the first zero.
  std::string_view TakePaddedText(uint64_t width) {
    const std::string_view field = Take(width);
    return field.substr(0, field.find('\0'));
  }

 private:
  std::string_view Fail() {
    ok_ = false;
    rest_.remove_prefix(rest_.size());
    return rest_;
  }

  std::string_view rest_;
  std::endian order_;
  bool ok_ = true;
};

inline bool IsAllZero(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

}  // namespace assay
