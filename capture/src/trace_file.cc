#include "trace_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace assay::capture {
namespace {

[[noreturn]] void ThrowErrno(int error) { throw std::system_error(error, std::generic_category()); }

// In a program that has closed a standard stream, what it prints must not land in the trace.
int OpenAboveStandardStreams(const std::string& path, int flags) {
  const int first = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
  if (first < 0 || first > STDERR_FILENO) return first;
  const int higher = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(first);
  return higher;
}

}  // namespace

TraceFile::TraceFile(std::string path, int flags)
    : path_(std::move(path)), descriptor_(OpenAboveStandardStreams(path_, flags)) {
  if (descriptor_ < 0) ThrowErrno(errno);
  fstat(descriptor_, &identity_);
  // A file system that has no locks is no reason to record nothing.
  if (!is_regular() || flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  Close();
  ThrowErrno(EBUSY);
}

std::unique_ptr<TraceFile> TraceFile::Replace(const std::string& path) {
  auto file = std::make_unique<TraceFile>(path, 0);
  if (file->is_regular() && ftruncate(file->descriptor_, 0) != 0) ThrowErrno(errno);
  return file;
}

std::unique_ptr<TraceFile> TraceFile::CreateBeside(const std::string& path) {
  const size_t name = path.rfind('/') + 1;
  const size_t dot = path.rfind('.');
  const size_t extension = dot != std::string::npos && dot > name ? dot : path.size();
  for (int attempt = 1;; ++attempt) {
    const std::string tag = '.' + std::to_string(getpid()) + (attempt == 1 ? "" : '-' + std::to_string(attempt));
    try {
      return std::make_unique<TraceFile>(std::string(path).insert(extension, tag), O_EXCL);
    } catch (const std::system_error& error) {
      if (error.code().value() != EEXIST) throw;
    }
  }
}

// A program that closes every descriptor may since have been given the same number for a file of its own.
bool TraceFile::IsStillOurs() const {
  struct stat now = {};
  return fstat(descriptor_, &now) == 0 && now.st_dev == identity_.st_dev && now.st_ino == identity_.st_ino;
}

int TraceFile::WriteAtEnd(std::string_view bytes) const {
  for (off_t offset = end_; !bytes.empty();) {
    const ssize_t written = is_regular() ? pwrite(descriptor_, bytes.data(), bytes.size(), offset)
                                         : write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return written < 0 ? errno : EIO;
    bytes.remove_prefix(written);
    offset += written;
  }
  return 0;
}

void TraceFile::Append(std::string& packets, std::string trailer) {
  if (!IsStillOurs()) ThrowErrno(EBADF);
  const auto size = static_cast<off_t>(packets.size());
  if (is_regular()) packets += trailer;
  const int error = WriteAtEnd(packets);
  packets.clear();
  if (error != 0) {
    // The old trailer goes back into space that the file already had.
    if (is_regular() && ftruncate(descriptor_, end_ + static_cast<off_t>(trailer_.size())) == 0) WriteAtEnd(trailer_);
    ThrowErrno(error);
  }
  end_ += size;
  trailer_ = std::move(trailer);
}

void TraceFile::Finish() {
  if (!IsStillOurs()) ThrowErrno(EBADF);
  if (!is_regular()) return;
  if (ftruncate(descriptor_, end_) != 0) ThrowErrno(errno);
  // Closing would not unlock it while a child, between fork and exec, has a copy of the descriptor.
  flock(descriptor_, LOCK_UN);
}

void TraceFile::Close() {
  if (IsStillOurs()) close(descriptor_);
  descriptor_ = -1;
}

}  // namespace assay::capture
