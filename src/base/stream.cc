#include "base/stream.h"

namespace assay {
namespace {

class MemoryStream final : public Stream {
 public:
  explicit MemoryStream(std::string_view bytes) : rest_(bytes) {}

 private:
  size_t ReadSome(std::span<char> out) override {
    const size_t count = rest_.copy(out.data(), out.size());
    rest_.remove_prefix(count);
    return count;
  }

  std::string_view rest_;
};

}  // namespace

std::unique_ptr<Stream> StreamOf(std::string_view bytes) { return std::make_unique<MemoryStream>(bytes); }

size_t Stream::ReadFresh(std::span<char> out) {
  size_t filled = 0;
  while (filled < out.size() && !ended_) {
    const size_t count = ReadSome(out.subspan(filled));
    ended_ = count == 0;
    filled += count;
  }
  bytes_read_ += filled;
  return filled;
}

size_t Stream::Read(std::span<char> out) {
  const size_t reused = peeked_.copy(out.data(), out.size(), peeked_taken_);
  peeked_taken_ += reused;
  return reused + ReadFresh(out.subspan(reused));
}

std::string_view Stream::Peek(size_t size) {
  peeked_.erase(0, peeked_taken_);
  peeked_taken_ = 0;
  if (const size_t had = peeked_.size(); had < size) {
    peeked_.resize(size);
    peeked_.resize(had + ReadFresh(std::span(peeked_).subspan(had)));
  }
  return std::string_view(peeked_).substr(0, size);
}

}  // namespace assay
