#include "export/convert/gzip.h"

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "assay/error.h"

namespace assay::convert {
namespace {

class Deflater {
 public:
  explicit Deflater(const Sink& sink) : sink_(sink) {
    isal_deflate_init(stream_.get());
    stream_->gzip_flag = IGZIP_GZIP;
    stream_->level = 2;
    stream_->level_buf = scratch_.data();
    stream_->level_buf_size = static_cast<uint32_t>(scratch_.size());
  }

  void Add(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, UINT32_MAX);
      stream_->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(part.data()));
      stream_->avail_in = static_cast<uint32_t>(part.size());
      while (stream_->avail_in > 0) Step();
      bytes.remove_prefix(part.size());
    }
  }

  void Finish() {
    stream_->end_of_stream = 1;
    while (stream_->internal_state.state != ZSTATE_END) Step();
  }

 private:
  void Step() {
    stream_->next_out = out_.data();
    stream_->avail_out = static_cast<uint32_t>(out_.size());
    if (isal_deflate(stream_.get()) != COMP_OK) throw Error("gzip compression failed");
    sink_({reinterpret_cast<const char*>(out_.data()), out_.size() - stream_->avail_out});
  }

  const Sink& sink_;
  std::unique_ptr<isal_zstream> stream_ = std::make_unique<isal_zstream>();
  std::vector<uint8_t> scratch_ = std::vector<uint8_t>(ISAL_DEF_LVL2_DEFAULT);
  std::vector<uint8_t> out_ = std::vector<uint8_t>(size_t{256} << 10);
};

}  // namespace

void WriteGzipped(const Sink& sink, const std::function<void(const Sink&)>& write) {
  Deflater deflater(sink);
  write([&](std::string_view bytes) { deflater.Add(bytes); });
  deflater.Finish();
}

}  // namespace assay::convert
