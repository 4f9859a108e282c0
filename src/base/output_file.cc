#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <tuple>

#include "assay/error.h"

namespace assay {
namespace {

constexpr mode_t kAnyoneMayWrite = 0666;

[[noreturn]] void FailToWrite(std::string_view name) {
  throw Error(fmt::format("cannot write {}: {}", name, std::generic_category().message(errno)));
}

std::string TemporaryName(const std::filesystem::path& folder) {
  static std::atomic<uint64_t> count = 0;
  return folder / fmt::format(".assay-{}-{}.tmp", getpid(), count++);
}

// Follows links, and drops a final slash.
std::filesystem::path RealPath(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  return real.has_filename() ? real : real.parent_path();
}

// Removes what is there at the end of its scope.
struct Leftover {
  explicit Leftover(const std::filesystem::path& folder) : path(TemporaryName(folder)) {}
  Leftover(const Leftover&) = delete;
  Leftover& operator=(const Leftover&) = delete;
  ~Leftover() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

}  // namespace

void WriteAll(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) FailToWrite(name);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void RefuseToReplace(const std::string& input, const std::string& output) {
  std::error_code ignored;
  if (output == "-" || !std::filesystem::exists(output, ignored)) return;
  if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, ignored))
    throw Error(fmt::format("the output would replace the input, {}", output));
  for (std::filesystem::path within = RealPath(output); within.has_relative_path();) {
    within = within.parent_path();
    if (input != "-" && std::filesystem::equivalent(input, within, ignored))
      throw Error(fmt::format("the output would replace {}, a part of the input {}", output, input));
  }
}

PendingFile::PendingFile(const std::filesystem::path& folder, std::string name)
    : name_(std::move(name)),
      temporary_name_(TemporaryName(folder)),
      // A file without a name leaves nothing behind even if the process is killed, but not every file system has them.
      descriptor_(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kAnyoneMayWrite)) {
  path_ = fmt::format("/proc/self/fd/{}", descriptor_);
  if (descriptor_ >= 0 && access(path_.c_str(), F_OK) == 0) return;
  if (descriptor_ >= 0) close(descriptor_);
  path_ = temporary_name_;
  descriptor_ = open(path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kAnyoneMayWrite);
  if (descriptor_ < 0) FailToWrite(name_);
}

PendingFile::~PendingFile() {
  close(descriptor_);
  if (path_ == temporary_name_) unlink(path_.c_str());
}

void PendingFile::Sync() const {
  if (fsync(descriptor_) != 0) FailToWrite(name_);
}

void PendingFile::Place(const std::filesystem::path& target) {
  if (path_ != temporary_name_ &&
      linkat(AT_FDCWD, path_.c_str(), AT_FDCWD, temporary_name_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    FailToWrite(name_);
  path_ = temporary_name_;
  if (std::rename(path_.c_str(), target.c_str()) != 0) FailToWrite(name_);
  path_ = target;
}

PendingFolder::PendingFolder(std::string path) : path_(std::move(path)), target_(RealPath(path_)) {}

const PendingFile& PendingFolder::Add(std::string name) {
  return files_
      .emplace_back(std::piecewise_construct, std::tuple(std::move(name)), std::tuple(target_.parent_path(), path_))
      .second;
}

void PendingFolder::Place() {
  for (const auto& [name, file] : files_) file.Sync();
  const Leftover fresh(target_.parent_path());
  const Leftover old(target_.parent_path());
  if (mkdir(fresh.path.c_str(), ACCESSPERMS) != 0) FailToWrite(path_);
  for (auto& [name, file] : files_) file.Place(fresh.path / name);
  if (std::rename(target_.c_str(), old.path.c_str()) != 0 && errno != ENOENT) FailToWrite(path_);
  if (std::rename(fresh.path.c_str(), target_.c_str()) == 0) return;
  const int reason = errno;
  std::ignore = std::rename(old.path.c_str(), target_.c_str());
  errno = reason;
  FailToWrite(path_);
}

void WriteFile(const std::string& path, const std::function<void(const Sink&)>& write) {
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {  // A device or a pipe must be written to, not replaced.
    const std::unique_ptr<FILE, int (*)(FILE*)> device(std::fopen(path.c_str(), "we"), std::fclose);
    if (!device) FailToWrite(path);
    return write([&](std::string_view bytes) { WriteAll(fileno(device.get()), bytes, path); });
  }
  const std::filesystem::path target = exists ? RealPath(path) : std::filesystem::absolute(path);
  PendingFile file(target.parent_path(), path);
  if (exists) fchmod(file.descriptor(), existing.st_mode & ACCESSPERMS);
  write([&](std::string_view bytes) { file.Write(bytes); });
  file.Sync();
  file.Place(target);
}

}  // namespace assay
