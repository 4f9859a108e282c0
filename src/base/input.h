#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "assay/error.h"
#include "assay/options.h"
#include "base/padded_text.h"
#include "base/seekable_file.h"
#include "base/stream.h"
#include "base/workers.h"

namespace assay {

// It ends the whole load, where any other Error may concern only one of several inputs.
class LimitExceeded : public Error {
 public:
  using Error::Error;
};

// A piece of the input, after decompression. Its buffer is reused from piece to piece.
struct Chunk {
  uint64_t offset = 0;
  PaddedText text;
};

// A file or pipe, decompressed as its first bytes ask.
class Input {
 public:
  // The path "-" is standard input.
  explicit Input(const std::string& path);
  // A member of an archive. Like standard input, it has the path "-".
  Input(std::string name, std::unique_ptr<Stream> stream);

  const std::string& path() const { return path_; }
  const std::string& name() const { return name_; }
  // Such as "gzip". Empty for a plain file.
  const std::string& compression() const { return compression_; }

  // The first bytes, for detection. Only before the first chunk is claimed.
  std::string_view Head(size_t size) { return stream_->Peek(size); }

  // Chunks are read in two steps. Claim is called in order, and is false at the end. Fill may then run on any thread:
  // for a plain file it does the reading, so that the copy is shared among the cores and lands in the right cache.
  bool Claim(size_t size, Chunk& chunk);
  void Fill(Chunk& chunk) const;

  // Instead of chunks, for a format that cannot be read in order. A pipe or compressed file is copied to a temporary
  // file first, and a member of an archive to memory.
  std::shared_ptr<const SeekableFile> Seekable();
  // Null unless it is a file that can be read at any offset as it is.
  std::shared_ptr<const SeekableFile> AsPlainFile() const { return compression_.empty() ? file_ : nullptr; }

  // Throws Error if `expanded` bytes are implausibly many to have come out of `stored` ones.
  void CheckExpansion(uint64_t expanded, uint64_t stored) const;

  // The bytes claimed so far.
  uint64_t position() const { return position_; }
  LoadProgress progress() const;
  // To be asked at the end. A file that has grown since it was opened counts as cut.
  std::optional<StreamFault> fault() const;

 private:
  class File;
  void Decompress();
  bool IsRandomAccess() const { return compression_.empty() && file_; }

  std::string path_;
  std::string name_;
  std::string compression_;
  std::unique_ptr<Stream> stream_;
  const Stream* source_ = nullptr;            // The innermost stream.
  std::shared_ptr<const SeekableFile> file_;  // Null for a pipe or a member.
  bool is_member_ = false;
  uint64_t position_ = 0;
};

// Appends all of the input, which every worker helps to read. Throws Error if `bytes` would pass `most_bytes`, naming
// that as the limit for `what`.
void ReadWhole(Input& input, const Workers& workers, uint64_t most_bytes, std::string_view what, PaddedText& bytes);

// All of a text file, without its byte order mark. Throws Error past `most_bytes`, naming it as the limit for `what`.
std::string ReadText(const std::string& path, size_t most_bytes, std::string_view what);

}  // namespace assay
