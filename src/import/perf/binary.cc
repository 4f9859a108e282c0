#include "import/perf/binary.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>

#include "assay/error.h"

namespace assay::perf {

symbols::Symbol Binary::Find(uint64_t place) const {
  const std::optional<uint64_t> address = elf ? elf->AddressOf(place) : std::optional(place + shift);
  if (!address || (!elf && !list)) return {place, place + 1, {}};
  const symbols::Symbol symbol = elf ? elf->symbols().Find(*address) : list(*address);
  return {place - std::min(place, *address - symbol.start), place + std::min(~place, symbol.end - *address),
          symbol.name};
}

BinarySearch::BinarySearch(const LoadOptions& options, const Features& features, const std::string& recording_path)
    : features(features), symfs(options.symfs), kallsyms(options.kallsyms) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!symfs.empty() && !fs::is_directory(symfs, error)) throw Error(fmt::format("--symfs {} is not a folder", symfs));

  // As in perf, a symfs has a cache of its own.
  const char* const chosen_cache = secure_getenv("PERF_BUILDID_DIR");
  const char* const home = symfs.empty() ? secure_getenv("HOME") : symfs.c_str();
  cache = chosen_cache != nullptr ? chosen_cache : home != nullptr ? fs::path(home) / ".debug" : "";

  const bool is_file = recording_path != "-" && fs::is_regular_file(recording_path, error);
  if (is_file) recording_folder = fs::absolute(recording_path, error).parent_path();
  if (struct stat status{}; is_file && stat(recording_path.c_str(), &status) == 0)
    recording_time = Nanoseconds(status.st_mtim);
  if (utsname machine{}; uname(&machine) == 0) {
    own_host = machine.nodename;
    own_release = machine.release;
  }
}

bool BinarySearch::IsOwnRoot() const {
  std::error_code error;
  return symfs.empty() || std::filesystem::equivalent(symfs, "/", error);
}

std::string BinarySearch::CacheFolder(std::string_view build_id) const {
  return cache.empty() || build_id.empty() ? "" : fmt::format("{}/.build-id/{}", cache, BuildIdPath(build_id));
}

bool IsSameBuild(std::string_view recorded, std::string_view found) {
  constexpr size_t kLongestRecorded = 40;
  found = found.substr(0, kLongestRecorded);
  return !found.empty() && recorded.starts_with(found) &&
         recorded.find_first_not_of('0', found.size()) == std::string_view::npos;
}

std::string BuildIdPath(std::string_view build_id) {
  return fmt::format("{}/{}", build_id.substr(0, 2), build_id.substr(std::min<size_t>(2, build_id.size())));
}

}  // namespace assay::perf
