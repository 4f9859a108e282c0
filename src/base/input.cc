#include "base/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "assay/error.h"
#include "base/text.h"

namespace assay {
namespace {

constexpr int kMostCompressionLayers = 4;
constexpr uint64_t kAnyExpansionUpTo = uint64_t{32} << 30;
constexpr uint64_t kMostExpansion = 1000;
constexpr uint64_t kLargestMemberInMemory = uint64_t{4} << 30;

bool IsZstd(std::string_view magic) {
  // pzstd starts with a skippable frame, whose first byte is 0x50 to 0x5f.
  return magic == "\x28\xb5\x2f\xfd" ||
         (magic.size() == 4 && (magic[0] & 0xf0) == 0x50 && magic.ends_with("\x2a\x4d\x18"));
}

}  // namespace

class Input::File final : public Stream {
 public:
  File(const std::string& path, std::string name)
      : name_(std::move(name)),
        descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) Fail();
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) return;
    // Files under /proc claim to be empty, and standard input may have been read from already.
    if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(descriptor_, 0, SEEK_CUR) == 0)
      seekable_ = std::make_shared<SeekableFile>(descriptor_, name_, status.st_size);
    // The default of 64 KiB has the two ends of a pipe wake each other for every few events.
    if (S_ISFIFO(status.st_mode)) fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() override {
    if (!seekable_) close(descriptor_);
  }

  const std::shared_ptr<SeekableFile>& seekable() const { return seekable_; }

 private:
  size_t ReadSome(std::span<char> out) override {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, out.data(), out.size()));
    if (count < 0) Fail();
    return static_cast<size_t>(count);
  }

  [[noreturn]] void Fail() const {
    throw Error(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
  }

  std::string name_;
  int descriptor_;
  std::shared_ptr<SeekableFile> seekable_;  // Owns the descriptor, if there is one.
};

Input::Input(const std::string& path) : path_(path), name_(path == "-" ? "standard input" : path) {
  auto file = std::make_unique<File>(path, name_);
  file_ = file->seekable();
  stream_ = std::move(file);
  Decompress();
}

Input::Input(std::string name, std::unique_ptr<Stream> stream)
    : path_("-"), name_(std::move(name)), stream_(std::move(stream)), is_member_(true) {
  Decompress();
}

void Input::Decompress() {
  source_ = stream_.get();
  for (int layer = 0; layer < kMostCompressionLayers; ++layer) {
    const std::string_view magic = stream_->Peek(4);
    const bool gzip = magic.starts_with("\x1f\x8b");
    if (!gzip && !IsZstd(magic)) break;
    stream_ = gzip ? Gunzip(std::move(stream_)) : Unzstd(std::move(stream_));
    compression_ += fmt::format("{}{}", layer > 0 ? "+" : "", gzip ? "gzip" : "zstd");
  }
}

bool Input::Claim(size_t size, Chunk& chunk) {
  chunk.offset = position_;
  chunk.text.Truncate(0);
  if (IsRandomAccess()) {
    chunk.text.Extend(std::min<uint64_t>(size, file_->size() - position_));
  } else {
    chunk.text.Truncate(stream_->Read(chunk.text.Extend(size)));
  }
  position_ += chunk.text.size();
  if (!compression_.empty()) CheckExpansion(position_, source_->bytes_read());
  return chunk.text.size() > 0;
}

void Input::Fill(Chunk& chunk) const {
  if (!IsRandomAccess()) return;
  const size_t size = chunk.text.size();
  chunk.text.Truncate(0);
  file_->ReadAt(chunk.offset, chunk.text.Extend(size));
}

std::shared_ptr<const SeekableFile> Input::Seekable() {
  if (IsRandomAccess()) return file_;
  const std::shared_ptr<SeekableFile> copy = is_member_ ? SeekableFile::InMemory() : SeekableFile::Temporary();
  for (Chunk chunk; Claim(LoadOptions().chunk_bytes, chunk); copy->Append(chunk.text.view())) {
    if (!is_member_ || position_ <= kLargestMemberInMemory) continue;
    throw LimitExceeded(fmt::format("{} is over {} GiB, the limit for its format within an archive; unpack it", name_,
                                    kLargestMemberInMemory >> 30));
  }
  return copy;
}

void Input::CheckExpansion(uint64_t expanded, uint64_t stored) const {
  if (expanded <= kAnyExpansionUpTo || expanded / kMostExpansion <= stored) return;
  throw LimitExceeded(
      fmt::format("{} expands to over {} GiB and over {} times its size, which is the limit; "
                  "if it really is a trace, decompress it into a pipe",
                  name_, kAnyExpansionUpTo >> 30, kMostExpansion));
}

std::optional<StreamFault> Input::fault() const {
  std::error_code error;
  const uint64_t size = IsRandomAccess() ? std::filesystem::file_size(file_->path(), error) : 0;
  if (!IsRandomAccess() || error || size <= file_->size()) return stream_->fault();
  return StreamFault{true, fmt::format("it grew from {} to {} bytes while it was being read", file_->size(), size)};
}

LoadProgress Input::progress() const {
  return {IsRandomAccess() ? position_ : source_->bytes_read(), file_ ? std::optional(file_->size()) : std::nullopt};
}

void ReadWhole(Input& input, const Workers& workers, uint64_t most_bytes, std::string_view what, PaddedText& bytes) {
  constexpr size_t kBytesPerTask = size_t{4} << 20;
  const std::shared_ptr<const SeekableFile> file = input.Seekable();
  if (bytes.size() + file->size() > most_bytes)
    throw Error(fmt::format("{} is over {} GiB, the limit for {}", input.name(), most_bytes >> 30, what));
  const std::span<char> all = bytes.Extend(file->size());
  workers.ForEachRange(all.size(), kBytesPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
    file->ReadAt(first, all.subspan(first, last - first));
  });
}

std::string ReadText(const std::string& path, size_t most_bytes, std::string_view what) {
  Input input(path);
  std::string text;
  text.reserve(std::min<uint64_t>(input.progress().file_bytes.value_or(0), most_bytes));
  for (Chunk chunk; input.Claim(LoadOptions().chunk_bytes, chunk); text += chunk.text.view()) {
    if (text.size() >= most_bytes)
      throw Error(fmt::format("{} is over {} MiB, the limit for {}", input.name(), most_bytes >> 20, what));
    input.Fill(chunk);
  }
  if (const std::optional<StreamFault> fault = input.fault())
    throw Error(fmt::format("{}: {}", input.name(), fault->message));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

}  // namespace assay
