#pragma once

#include <string>
#include <string_view>

#include "assay/output.h"

namespace assay {

// Gathers small pieces into large ones. Flush must be called at the end: a destructor could not report its failure.
class BufferedSink {
 public:
  explicit BufferedSink(const Sink& sink) : sink_(sink) {}

  BufferedSink& operator<<(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= kPieceBytes) Flush();
    return *this;
  }

  void Flush() {
    if (!buffer_.empty()) sink_(buffer_);
    buffer_.clear();
  }

 private:
  static constexpr size_t kPieceBytes = size_t{64} << 10;
  const Sink& sink_;
  std::string buffer_;
};

}  // namespace assay
