#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace assay {

// Why a compressed stream ended before it should have. What came before is still good to read.
struct StreamFault {
  bool cut;  // The file stops early. Otherwise its bytes are wrong.
  std::string message;
};

// Bytes in order.
class Stream {
 public:
  virtual ~Stream() = default;

  // Fills `out`, except at the end of the stream. Returns the number of bytes.
  size_t Read(std::span<char> out);
  // The next bytes, which stay to be read. Fewer than `size` only at the end of the stream.
  std::string_view Peek(size_t size);

  // With those that were only peeked at.
  uint64_t bytes_read() const { return bytes_read_; }

  // Valid once the end has been read.
  virtual std::optional<StreamFault> fault() const { return std::nullopt; }

 protected:
  // Gives at least one byte, or 0 at the end.
  virtual size_t ReadSome(std::span<char> out) = 0;

 private:
  size_t ReadFresh(std::span<char> out);

  std::string peeked_;
  size_t peeked_taken_ = 0;
  uint64_t bytes_read_ = 0;
  bool ended_ = false;
};

// Both read any number of members or frames.
std::unique_ptr<Stream> Gunzip(std::unique_ptr<Stream> compressed);
std::unique_ptr<Stream> Unzstd(std::unique_ptr<Stream> compressed);
// One stream in zlib's wrapping, or in gzip's.
std::unique_ptr<Stream> Unzlib(std::unique_ptr<Stream> compressed);

// The bytes must outlast it.
std::unique_ptr<Stream> StreamOf(std::string_view bytes);

}  // namespace assay
