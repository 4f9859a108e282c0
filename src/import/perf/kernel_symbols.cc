#include "import/perf/kernel_symbols.h"

#include <elf.h>
#include <fmt/core.h>

#include <fstream>
#include <sstream>
#include <utility>

#include "assay/error.h"
#include "base/byte_reader.h"
#include "base/input.h"

namespace assay::perf {
namespace {

std::string RunningKernelBuildId() {
  std::ostringstream stream;
  stream << std::ifstream("/sys/kernel/notes").rdbuf();
  for (ByteReader reader(stream.view(), std::endian::native); !reader.rest().empty();) {
    const uint64_t name_size = reader.U32();
    const uint64_t size = reader.U32();
    const uint32_t type = reader.U32();
    const std::string_view name = reader.TakePaddedText((name_size + 3) / 4 * 4);
    const std::string_view value = reader.Take((size + 3) / 4 * 4).substr(0, size);
    if (name == "GNU" && type == NT_GNU_BUILD_ID) return symbols::ToHex(value);
  }
  return "";
}

}  // namespace

KernelSymbols::KernelSymbols(const BinarySearch& search, const MappedFile& kernel, std::string_view build_id)
    : kernel_(kernel) {
  using enum Source::Trust;
  if (!search.kallsyms.empty()) {
    Source& named = sources_.emplace_back(Source{search.kallsyms, kSameBoot});
    Read(named);
    if (!named.fault.empty()) throw Error("--kallsyms: " + named.fault);
    return;
  }
  if (!search.features.embedded_kallsyms.empty())
    sources_.push_back({"", kSameBoot, std::make_shared<List>(search.features.embedded_kallsyms)});
  const auto add = [&](const std::string& path, Source::Trust trust) {
    if (std::error_code error; std::filesystem::is_regular_file(path, error)) sources_.push_back({path, trust});
  };
  if (!search.recording_folder.empty()) add(search.recording_folder / "kcore_dir/kallsyms", kSameBoot);
  if (const std::string cached = search.CacheFolder(build_id); !cached.empty()) add(cached + "/kallsyms", kSameBuild);
  if (std::error_code error; !search.symfs.empty() && !std::filesystem::equivalent(search.symfs, "/", error)) {
    add(search.symfs + "/proc/kallsyms", kUnverified);
  } else if (!build_id.empty()) {
    if (IsSameBuild(build_id, RunningKernelBuildId())) add("/proc/kallsyms", kSameBuild);
  } else if (search.is_same_release && search.is_same_host) {
    add("/proc/kallsyms", kSameRelease);
  }
}

void KernelSymbols::Read(Source& source) {
  try {
    source.list = std::make_shared<List>(ReadText(source.path, kLargestSymbolList, "symbols"));
  } catch (const Error& error) {
    source.fault = error.what();
    return;
  }
  if (const symbols::BadLines bad = source.list->symbols.bad_lines(); bad.count > 0) {
    source.fault = fmt::format("{} has {}", source.path, bad.Describe("ADDRESS TYPE NAME"));
  } else if (!source.list->symbols.has_addresses()) {
    source.fault = fmt::format("{} shows no addresses; read it as root, or set kernel.kptr_restrict to 0", source.path);
  }
}

// What to add to a recorded address to get the list's. Nothing if that cannot be known.
std::optional<uint64_t> KernelSymbols::ShiftOf(const Source& source) const {
  using enum Source::Trust;
  const std::optional<uint64_t> anchor = source.list->symbols.Anchor(kernel_.anchor);
  if (!anchor || kernel_.anchor_address == 0)
    return source.trust == kSameBoot || source.trust == kUnverified ? std::optional<uint64_t>(0) : std::nullopt;
  const uint64_t shift = *anchor - kernel_.anchor_address;
  return shift == 0 || source.trust != kSameRelease ? std::optional(shift) : std::nullopt;
}

void KernelSymbols::Find(const MappedFile& file, Binary& binary) {
  constexpr uint64_t kPageSize = 4096;
  const std::scoped_lock lock(mutex_);
  binary.problem = {Code::kMissingBinary, "needs the recorded machine's /proc/kallsyms (see --kallsyms)"};
  for (Source& source : sources_) {
    if (!source.list && source.fault.empty()) Read(source);
    if (!source.fault.empty()) binary.problem->text = "has no symbols: " + source.fault;
    const std::optional<uint64_t> shift = source.fault.empty() ? ShiftOf(source) : std::nullopt;
    if (!shift) continue;
    if (file.kind == MappedFile::Kind::kKernel) {
      binary.list = {source.list, &source.list->symbols.core()};
      binary.shift = *shift;
    } else {
      // Modules move on their own, and may be rebuilt. One is named only if it is still where it was.
      const symbols::Kallsyms::Module* const module = source.list->symbols.FindModule(file.ModuleName());
      if (*shift != 0 || module == nullptr || module->first_address - file.first_map.start >= kPageSize) continue;
      binary.list = {source.list, &module->symbols};
    }
    binary.problem.reset();
    if (source.trust == Source::Trust::kUnverified)
      binary.problem = {Code::kUnverifiedBinary, "is named by " + source.path};
    return;
  }
}

}  // namespace assay::perf
