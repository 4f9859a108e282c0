#pragma once

#include <cassert>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

#include "base/memory.h"

namespace assay {

// Text followed by zero bytes that may be read, so that vector code can load past its end and stops there unasked.
class PaddedText {
 public:
  static constexpr size_t kPadding = 64;

  PaddedText() : block_(kPadding) { Truncate(0); }

  std::string_view view() const { return {data(), size_}; }
  size_t size() const { return size_; }

  // Returns the `count` new bytes, for the caller to fill.
  std::span<char> Extend(size_t count) {
    const size_t old_size = size_;
    if (old_size + count + kPadding > block_.size()) {
      Block larger(2 * old_size + count + kPadding);
      std::memcpy(larger.data(), data(), old_size);
      block_ = std::move(larger);
    }
    SetSize(old_size + count);
    return {data() + old_size, count};
  }

  void Append(std::string_view text) { text.copy(Extend(text.size()).data(), text.size()); }

  void Truncate(size_t size) {
    assert(size <= size_);
    SetSize(size);
  }

  void DropFront(size_t count) {
    assert(count <= size_);
    if (count == 0) return;
    std::memmove(data(), data() + count, size_ - count);
    SetSize(size_ - count);
  }

 private:
  char* data() const { return static_cast<char*>(block_.data()); }

  void SetSize(size_t size) {
    size_ = size;
    std::memset(data() + size, 0, kPadding);
  }

  Block block_;
  size_t size_ = 0;
};

}  // namespace assay
