#include "environment.h"

#include <sys/stat.h>

#include <charconv>
#include <cstdlib>
#include <string>
#include <string_view>

#include "errors.h"
#include "lifecycle.h"

namespace assay::capture {
namespace {

// Tells descendants whose file that is, even after its lock has gone with its process.
constexpr const char* kTakenVariable = "ASSAY_CAPTURE_TAKEN";

std::string_view Variable(const char* name) {
  const char* const value = secure_getenv(name);
  return value != nullptr ? value : "";
}

uint32_t NumberIn(const char* name) {
  const std::string_view text = Variable(name);
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (text.empty() || (error == std::errc() && end == text.end())) return number;
  Warn("ignoring", name, EINVAL);
  return 0;
}

// A file that is still to be made will be regular.
mode_t TypeOf(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : S_IFREG;
}

std::unique_ptr<TraceFile> OpenOwnFile(const std::string& path) {
  if (TypeOf(path) == S_IFDIR) return TraceFile::CreateBeside(path + '/' + program_invocation_short_name + ".pftrace");
  if (Variable(kTakenVariable) == path) return TraceFile::CreateBeside(path);
  setenv(kTakenVariable, path.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the program is still being loaded.
  try {
    return TraceFile::Replace(path);
  } catch (const std::system_error& error) {
    if (error.code().value() != EBUSY) throw;
    return TraceFile::CreateBeside(path);
  }
}

}  // namespace

void StartFromEnvironment() {
  const std::string path(Variable("ASSAY_CAPTURE"));
  if (path.empty()) return;
  // A pipe or a device has room for one capture, and no place beside it for others.
  if (Variable(kTakenVariable) == path && TypeOf(path) != S_IFREG) return;
  const assay_options options = {.buffer_bytes = size_t{NumberIn("ASSAY_CAPTURE_BUFFER_KB")} << 10,
                                 .sample_hertz = NumberIn("ASSAY_CAPTURE_SAMPLE_HZ")};
  if (const int error = Start([&] { return OpenOwnFile(path); }, options)) Warn("cannot start", path.c_str(), error);
}

}  // namespace assay::capture
