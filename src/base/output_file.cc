#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "assay/error.h"

namespace assay {
namespace {

[[noreturn]] void FailToWrite(std::string_view name) {
  throw Error(fmt::format("cannot write {}: {}", name, std::generic_category().message(errno)));
}

// Closes the file, and removes its temporary name if it still has one.
struct OpenFile {
  OpenFile() = default;
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor >= 0) close(descriptor);
    if (!temporary_name.empty()) unlink(temporary_name.c_str());
  }

  int descriptor = -1;
  std::string temporary_name;
};

}  // namespace

void WriteAll(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) FailToWrite(name);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void WriteFile(const std::string& path, const std::function<void(const Sink&)>& write) {
  OpenFile file;
  const Sink sink = [&](std::string_view bytes) { WriteAll(file.descriptor, bytes, path); };

  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {  // A device or a pipe must be written to, not replaced.
    file.descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (file.descriptor < 0) FailToWrite(path);
    write(sink);
    return;
  }

  const std::filesystem::path target = exists ? std::filesystem::canonical(path) : std::filesystem::absolute(path);
  const std::string temporary_name = target.parent_path() / fmt::format(".assay-{}.tmp", gettid());
  constexpr mode_t kAnyoneMayWrite = 0666;
  // A file without a name leaves nothing behind even if the process is killed, but not every file system has them.
  file.descriptor = open(target.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kAnyoneMayWrite);
  const std::string link = fmt::format("/proc/self/fd/{}", file.descriptor);
  const bool nameless = file.descriptor >= 0 && access(link.c_str(), F_OK) == 0;
  if (!nameless) {
    if (file.descriptor >= 0) close(file.descriptor);
    file.descriptor = open(temporary_name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kAnyoneMayWrite);
    if (file.descriptor < 0) FailToWrite(path);
    file.temporary_name = temporary_name;
  }
  if (exists) fchmod(file.descriptor, existing.st_mode & ACCESSPERMS);

  write(sink);

  if (fsync(file.descriptor) != 0) FailToWrite(path);
  if (nameless && linkat(AT_FDCWD, link.c_str(), AT_FDCWD, temporary_name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    FailToWrite(path);
  }
  file.temporary_name = temporary_name;
  if (std::rename(temporary_name.c_str(), target.c_str()) != 0) FailToWrite(path);
  file.temporary_name.clear();
}

}  // namespace assay
