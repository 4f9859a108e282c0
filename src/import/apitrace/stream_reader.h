#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "base/byte_reader.h"

namespace assay::apitrace {

// No record has a length, so nothing can be read after either of these.
struct StreamEnded : std::exception {};
struct StreamMalformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Reads numbers and strings from pieces that may be cut anywhere.
class StreamReader {
 public:
  // `next_piece` gives nothing at the end.
  explicit StreamReader(std::function<std::string_view()> next_piece) : next_piece_(std::move(next_piece)) {}

  uint64_t offset() const { return end_offset_ - (end_ - next_); }
  bool AtEnd() { return next_ == end_ && !Refill(); }

  uint8_t Byte() {
    if (AtEnd()) [[unlikely]]
      throw StreamEnded();
    return static_cast<uint8_t>(*next_++);
  }

  uint64_t Number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Byte();
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
    throw StreamMalformed("a number has more than 64 bits");
  }

  // Little-endian.
  template <class Word>
  Word Fixed() {
    if (static_cast<size_t>(end_ - next_) >= sizeof(Word))
      return ByteReader({std::exchange(next_, next_ + sizeof(Word)), sizeof(Word)}).Read<Word>();
    Word word = 0;
    for (size_t byte = 0; byte < sizeof(Word); ++byte) word |= Word{Byte()} << (8 * byte);
    return word;
  }

  // Passes on the next `size` bytes as they come, so that a false size allocates nothing.
  template <class Visitor>
  void Take(uint64_t size, const Visitor& visit) {
    while (size > 0) {
      if (AtEnd()) throw StreamEnded();
      const size_t count = std::min<uint64_t>(size, end_ - next_);
      visit(std::string_view(std::exchange(next_, next_ + count), count));
      size -= count;
    }
  }

  void SkipToEnd() {
    while (!AtEnd()) next_ = end_;
  }

 private:
  [[gnu::noinline]] bool Refill() {
    const std::string_view piece = next_piece_();
    next_ = piece.data();
    end_ = next_ + piece.size();
    end_offset_ += piece.size();
    return !piece.empty();
  }

  std::function<std::string_view()> next_piece_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  uint64_t end_offset_ = 0;
};

}  // namespace assay::apitrace
