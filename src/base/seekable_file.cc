#include "base/seekable_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "assay/error.h"
#include "base/output_file.h"

namespace assay {

SeekableFile::SeekableFile(int descriptor, std::string name, uint64_t size)
    : descriptor_(descriptor), name_(std::move(name)), size_(size) {}

SeekableFile::~SeekableFile() { close(descriptor_); }

std::shared_ptr<SeekableFile> SeekableFile::Open(const std::string& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  const int descriptor = error ? -1 : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    throw Error(
        fmt::format("cannot read {}: {}", path, error ? error.message() : std::generic_category().message(errno)));
  return std::make_shared<SeekableFile>(descriptor, path, size);
}

std::shared_ptr<SeekableFile> SeekableFile::Temporary() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  std::string path = folder / "assay-XXXXXX";
  const int descriptor = error ? -1 : mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw Error(fmt::format("cannot make a temporary file: {}; set TMPDIR to a folder that can be written",
                            error ? error.message() : std::generic_category().message(errno)));
  }
  unlink(path.c_str());
  return std::make_shared<SeekableFile>(descriptor, fmt::format("a temporary file in {} (TMPDIR)", folder.string()), 0);
}

std::shared_ptr<SeekableFile> SeekableFile::InMemory() {
  const int descriptor = memfd_create("assay", MFD_CLOEXEC);
  if (descriptor < 0) throw Error("cannot make a file in memory: " + std::generic_category().message(errno));
  return std::make_shared<SeekableFile>(descriptor, "a file in memory", 0);
}

void SeekableFile::ReadAt(uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset)));
    if (count < 0) throw Error(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
    if (count == 0) throw Error(fmt::format("{} became shorter while it was being read", name_));
    offset += count;
    out = out.subspan(count);
  }
}

std::string SeekableFile::Read(uint64_t offset, uint64_t size) const {
  std::string bytes(std::min(size, size_ - std::min(offset, size_)), '\0');
  ReadAt(offset, bytes);
  return bytes;
}

uint64_t SeekableFile::Append(std::string_view bytes) {
  WriteAll(descriptor_, bytes, name_);
  return std::exchange(size_, size_ + bytes.size());
}

}  // namespace assay
