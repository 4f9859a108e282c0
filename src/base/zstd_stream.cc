#include <fmt/core.h>
#include <zstd.h>

#include <new>
#include <utility>
#include <vector>

#include "base/stream.h"

namespace assay {
namespace {

class ZstdStream final : public Stream {
 public:
  explicit ZstdStream(std::unique_ptr<Stream> compressed) : compressed_(std::move(compressed)) {
    if (!context_) throw std::bad_alloc();
    // Files written with `zstd --long=31` need the largest window.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::optional<StreamFault> fault() const override { return fault_ ? fault_ : compressed_->fault(); }

 private:
  size_t ReadSome(std::span<char> out) override {
    while (!fault_) {
      // The library forgets the output of a call that fails. So it gets no more input until it has given all that it
      // holds, and then only what it asked for, which is one block.
      if (input_.pos == input_.size && drained_) {
        buffer_.resize(in_frame_ ? wanted_ : 1);
        input_ = {buffer_.data(), compressed_->Read(buffer_), 0};
        if (input_.size == 0) {
          if (in_frame_) fault_ = {true, "the zstd stream stops before its end"};
          break;
        }
      }
      ZSTD_outBuffer output = {out.data(), out.size(), 0};
      wanted_ = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(wanted_) != 0) {
        fault_ = {false, fmt::format("the zstd data is invalid: {}", ZSTD_getErrorName(wanted_))};
      }
      wanted_ = std::min(wanted_, ZSTD_DStreamInSize());
      in_frame_ = wanted_ != 0;
      drained_ = output.pos < output.size || !in_frame_;
      if (output.pos > 0) return output.pos;
    }
    return 0;
  }

  std::unique_ptr<Stream> compressed_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  std::vector<char> buffer_;
  ZSTD_inBuffer input_{};
  size_t wanted_ = 0;
  bool in_frame_ = false;
  bool drained_ = true;
  std::optional<StreamFault> fault_;
};

}  // namespace

std::unique_ptr<Stream> Unzstd(std::unique_ptr<Stream> compressed) {
  return std::make_unique<ZstdStream>(std::move(compressed));
}

}  // namespace assay
