#include "import/apitrace/container.h"

#include <brotli/decode.h>
#include <fmt/core.h>
#include <snappy-sinksource.h>
#include <snappy.h>

#include <new>

#include "base/byte_reader.h"

namespace assay::apitrace {
namespace {

constexpr std::string_view kSnappyMagic = "at";
constexpr size_t kLargestBlock = size_t{1} << 20;

bool IsBlockLength(size_t stored) { return stored > 0 && stored <= snappy::MaxCompressedLength(kLargestBlock); }

std::string_view ReadInto(Chunk& chunk, Input& input, size_t size) {
  input.Claim(size, chunk);
  input.Fill(chunk);
  return chunk.text.view();
}

class PlainContainer final : public Container {
 public:
  PlainContainer(Input& input, size_t chunk_bytes) : input_(input), chunk_bytes_(chunk_bytes) {}
  std::string_view Next() override { return ReadInto(chunk_, input_, chunk_bytes_); }
  std::string_view name() const override { return {}; }

 private:
  Input& input_;
  size_t chunk_bytes_;
  Chunk chunk_;
};

class SnappyContainer final : public Container {
 public:
  explicit SnappyContainer(Input& input) : input_(input) { ReadInto(chunk_, input_, kSnappyMagic.size()); }
  std::string_view name() const override { return "snappy"; }

  std::string_view Next() override {
    while (!fault()) {
      const uint64_t start = input_.position();
      const auto fail = [&](bool cut, std::string_view what) {
        return Fail({cut, fmt::format("the Snappy block at byte {} of the file {}", start, what)});
      };
      ByteReader length(ReadInto(chunk_, input_, sizeof(uint32_t)));
      if (length.rest().empty()) break;
      const size_t stored = length.U32();
      if (!length.ok()) return fail(true, "ends within its length");
      if (!IsBlockLength(stored)) return fail(false, fmt::format("cannot have {} bytes", stored));

      const std::string_view block = ReadInto(chunk_, input_, stored);
      size_t size = 0;
      const bool has_size = snappy::GetUncompressedLength(block.data(), block.size(), &size) && size <= kLargestBlock;
      if (has_size) expanded_.resize(size);
      if (block.size() < stored) {
        fail(true, fmt::format("has {} of its {} bytes", block.size(), stored));
        return has_size ? Salvage(block) : std::string_view();
      }
      if (!has_size || !snappy::RawUncompress(block.data(), block.size(), expanded_.data()))
        return fail(false, "cannot be decompressed");
      input_.CheckExpansion(total_ += size, input_.progress().bytes_read);
      if (size > 0) return expanded_;
    }
    return {};
  }

 private:
  std::string_view Salvage(std::string_view cut_block) {
    snappy::ByteArraySource source(cut_block.data(), cut_block.size());
    snappy::UncheckedByteArraySink sink(expanded_.data());
    return std::string_view(expanded_).substr(0, snappy::UncompressAsMuchAsPossible(&source, &sink));
  }

  Input& input_;
  Chunk chunk_;
  std::string expanded_;
  uint64_t total_ = 0;
};

class BrotliDecoder {
 public:
  BrotliDecoder() {
    if (!state_) throw std::bad_alloc();
  }

  // Takes from the front of `input`, and shortens `output` to what came out.
  BrotliDecoderResult Run(std::string_view& input, std::string& output) {
    size_t unread = input.size();
    size_t room = output.size();
    const auto* from = reinterpret_cast<const uint8_t*>(input.data());
    auto* to = reinterpret_cast<uint8_t*>(output.data());
    const BrotliDecoderResult result = BrotliDecoderDecompressStream(state_.get(), &unread, &from, &room, &to, nullptr);
    input.remove_prefix(input.size() - unread);
    output.resize(output.size() - room);
    return result;
  }

 private:
  std::unique_ptr<BrotliDecoderState, void (*)(BrotliDecoderState*)> state_{
      BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance};
};

class BrotliContainer final : public Container {
 public:
  BrotliContainer(Input& input, size_t chunk_bytes) : input_(input), chunk_bytes_(chunk_bytes) {}
  std::string_view name() const override { return "brotli"; }

  std::string_view Next() override {
    while (!fault()) {
      if (unread_.empty()) unread_ = ReadInto(chunk_, input_, chunk_bytes_);
      const bool is_drained = unread_.empty();
      if (has_ended_)
        return is_drained ? std::string_view() : Fail({false, "bytes follow the end of the Brotli stream"});
      expanded_.resize(kLargestBlock);
      const BrotliDecoderResult result = decoder_.Run(unread_, expanded_);
      has_ended_ = result == BROTLI_DECODER_RESULT_SUCCESS;
      input_.CheckExpansion(total_ += expanded_.size(), input_.progress().bytes_read);
      if (result == BROTLI_DECODER_RESULT_ERROR)
        Fail({false,
              fmt::format("the Brotli stream fails near byte {} of the file", input_.position() - unread_.size())});
      if (!expanded_.empty()) return expanded_;
      if (is_drained && result == BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT) Fail({true, "the Brotli stream has no end"});
    }
    return {};
  }

 private:
  Input& input_;
  size_t chunk_bytes_;
  Chunk chunk_;
  std::string_view unread_;
  BrotliDecoder decoder_;
  std::string expanded_;
  uint64_t total_ = 0;
  bool has_ended_ = false;
};

}  // namespace

bool StartsWithSnappyBlock(std::string_view head) {
  // A recorder that is killed before its first block leaves only the signature.
  if (head == kSnappyMagic) return true;
  // The last byte of a possible length is zero, which no text holds.
  ByteReader reader(head);
  return reader.Take(kSnappyMagic.size()) == kSnappyMagic && IsBlockLength(reader.U32());
}

std::string PeekThroughBrotli(std::string_view head) {
  std::string start(size_t{64} << 10, '\0');
  BrotliDecoder().Run(head, start);
  return start;
}

std::unique_ptr<Container> OpenSnappy(Input& input) { return std::make_unique<SnappyContainer>(input); }

std::unique_ptr<Container> OpenBrotli(Input& input, size_t chunk_bytes) {
  return std::make_unique<BrotliContainer>(input, chunk_bytes);
}

std::unique_ptr<Container> OpenPlain(Input& input, size_t chunk_bytes) {
  return std::make_unique<PlainContainer>(input, chunk_bytes);
}

}  // namespace assay::apitrace
