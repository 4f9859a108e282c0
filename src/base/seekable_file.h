#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace assay {

// A file that any number of threads may read at any offset. It is read and not mapped, so a file that shrinks gives
// an error rather than a signal, and its pages do not count as our memory.
class SeekableFile {
 public:
  // Takes over `descriptor`.
  SeekableFile(int descriptor, std::string name, uint64_t size);
  SeekableFile(const SeekableFile&) = delete;
  SeekableFile& operator=(const SeekableFile&) = delete;
  ~SeekableFile();

  // Throws Error unless it is a regular file.
  static std::shared_ptr<SeekableFile> Open(const std::string& path);
  // An empty file under TMPDIR, which has no name and so is gone with the process.
  static std::shared_ptr<SeekableFile> Temporary();
  // The same in memory.
  static std::shared_ptr<SeekableFile> InMemory();

  uint64_t size() const { return size_; }
  // By which a library can open this very file.
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

  // Throws Error unless the file has all of these bytes.
  void ReadAt(uint64_t offset, std::span<char> out) const;
  // As many of these bytes as lie within the file.
  std::string Read(uint64_t offset, uint64_t size) const;
  // Returns where the bytes start.
  uint64_t Append(std::string_view bytes);

 private:
  int descriptor_;
  std::string name_;
  uint64_t size_;
};

// Bytes that stay in their file until they are needed.
struct FileRange {
  const SeekableFile* file = nullptr;
  uint64_t offset = 0;
  uint64_t size = 0;

  FileRange Part(uint64_t start, uint64_t length) const { return {file, offset + start, length}; }
  std::string Read() const { return size == 0 ? std::string() : file->Read(offset, size); }
};

}  // namespace assay
