#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "base/stream.h"

namespace assay {
namespace {

constexpr size_t kRoomForHeader = 4096;

class GzipStream final : public Stream {
 public:
  GzipStream(std::unique_ptr<Stream> compressed, uint32_t wrapping) : compressed_(std::move(compressed)) {
    isal_inflate_init(&state_);
    state_.crc_flag = wrapping;
  }

  std::optional<StreamFault> fault() const override { return fault_ ? fault_ : compressed_->fault(); }

 private:
  size_t ReadSome(std::span<char> out) override {
    while (!fault_) {
      if (state_.block_state == ISAL_BLOCK_FINISH && !StartNextMember()) break;
      const bool has_input = Refill();
      const auto room = static_cast<uint32_t>(std::min<size_t>(out.size(), std::numeric_limits<int32_t>::max()));
      state_.next_out = reinterpret_cast<uint8_t*>(out.data());
      state_.avail_out = room;
      const int status = isal_inflate(&state_);
      const size_t produced = room - state_.avail_out;
      if (status == ISAL_INCORRECT_CHECKSUM) {
        fault_ = {false, "the gzip checksum is wrong, so some of the bytes before this point are wrong too"};
      } else if (status != ISAL_DECOMP_OK) {
        fault_ = {false, fmt::format("the gzip data is invalid near byte {} of the file", Consumed())};
      } else if (produced == 0 && !has_input && state_.block_state != ISAL_BLOCK_FINISH) {
        fault_ = {true, "the gzip stream stops before its end"};
      }
      if (produced > 0) return produced;
    }
    return 0;
  }

  bool StartNextMember() {
    // Tapes and block devices pad with zeros, which gzip ignores too.
    for (; Refill() && *state_.next_in == 0; --state_.avail_in) ++state_.next_in;
    if (state_.avail_in == 0) return false;
    if (*state_.next_in != 0x1f) {
      fault_ = {false, fmt::format("what follows the gzip stream, from byte {} of the file, is not gzip", Consumed())};
      return false;
    }
    // ISA-L computes a wrong checksum for a header that comes in two pieces.
    if (state_.avail_in < kRoomForHeader) Fetch();
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP;
    return true;
  }

  bool Refill() {
    if (state_.avail_in == 0) Fetch();
    return state_.avail_in > 0;
  }

  // Keeps the input that is still unread.
  void Fetch() {
    if (state_.avail_in > 0) std::memmove(input_.data(), state_.next_in, state_.avail_in);
    const size_t count = compressed_->Read(std::span(input_).subspan(state_.avail_in));
    state_.next_in = reinterpret_cast<uint8_t*>(input_.data());
    state_.avail_in += static_cast<uint32_t>(count);
    fetched_ += count;
  }

  uint64_t Consumed() const { return fetched_ - state_.avail_in; }

  std::unique_ptr<Stream> compressed_;
  std::vector<char> input_ = std::vector<char>(size_t{128} << 10);
  uint64_t fetched_ = 0;
  inflate_state state_{};
  std::optional<StreamFault> fault_;
};

}  // namespace

std::unique_ptr<Stream> Gunzip(std::unique_ptr<Stream> compressed) {
  return std::make_unique<GzipStream>(std::move(compressed), ISAL_GZIP);
}

std::unique_ptr<Stream> Unzlib(std::unique_ptr<Stream> compressed) {
  const uint32_t wrapping = compressed->Peek(1) == "\x1f" ? ISAL_GZIP : ISAL_ZLIB;
  return std::make_unique<GzipStream>(std::move(compressed), wrapping);
}

}  // namespace assay
