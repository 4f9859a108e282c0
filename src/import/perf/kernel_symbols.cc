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

std::vector<KallsymsSource> FindKallsyms(const BinarySearch& search, std::string_view build_id) {
  using enum KallsymsSource::Trust;
  if (!search.kallsyms.empty()) return {{search.kallsyms, kSameBoot}};
  std::vector<KallsymsSource> sources;
  std::error_code error;
  const auto add = [&](const std::string& path, KallsymsSource::Trust trust) {
    if (std::filesystem::is_regular_file(path, error)) sources.push_back({path, trust});
  };
  if (!search.features.embedded_kallsyms.empty()) sources.push_back({"", kSameBoot});
  if (!search.recording_folder.empty()) add(search.recording_folder / "kcore_dir/kallsyms", kSameBoot);
  if (const std::string cached = search.CacheFolder(build_id); !cached.empty()) add(cached + "/kallsyms", kSameBuild);
  if (!search.IsOwnRoot()) {
    add(search.symfs + "/proc/kallsyms", kUnverified);
  } else if (!build_id.empty()) {
    if (IsSameBuild(build_id, RunningKernelBuildId())) add("/proc/kallsyms", kSameBuild);
  } else if (search.IsSameRelease() && search.IsSameHost()) {
    add("/proc/kallsyms", kSameRelease);
  }
  return sources;
}

std::shared_ptr<const KallsymsFiles::List> KallsymsFiles::Read(const std::string& path, std::string_view embedded) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<List>& list = lists_[path];
  if (list) return list;
  list = std::make_shared<List>();
  try {
    list->symbols.emplace(path.empty() ? std::string(embedded) : ReadText(path, kLargestSymbolList, "symbols"));
  } catch (const Error& error) {
    list->fault = error.what();
    return list;
  }
  const symbols::Kallsyms& symbols = *list->symbols;
  const std::string name = path.empty() ? "the recording's list" : path;
  if (symbols.bad_lines().count > 0) {
    list->fault = fmt::format("{} has {}", name, symbols.bad_lines().Describe("ADDRESS TYPE NAME"));
  } else if (!symbols.has_addresses()) {
    list->fault =
        fmt::format("{} is empty or shows no addresses; read it as root, or set kernel.kptr_restrict to 0", name);
  }
  return list;
}

KernelSymbols::KernelSymbols(const BinarySearch& search, KallsymsFiles& files, const MappedFile& kernel,
                             std::string_view build_id)
    : search_(search), files_(files), kernel_(kernel), sources_(FindKallsyms(search, build_id)) {
  if (search.kallsyms.empty()) return;
  if (const std::string& fault = files.Read(search.kallsyms)->fault; !fault.empty())
    throw Error("--kallsyms: " + fault);
}

// What to add to a recorded address to get the list's. Nothing if that cannot be known.
std::optional<uint64_t> KernelSymbols::ShiftOf(const KallsymsSource& source, const symbols::Kallsyms& symbols) const {
  using enum KallsymsSource::Trust;
  const std::optional<uint64_t> anchor = symbols.Anchor(kernel_.anchor);
  if (!anchor || kernel_.anchor_address == 0)
    return source.trust == kSameBoot || source.trust == kUnverified ? std::optional<uint64_t>(0) : std::nullopt;
  const uint64_t shift = *anchor - kernel_.anchor_address;
  return shift == 0 || source.trust != kSameRelease ? std::optional(shift) : std::nullopt;
}

void KernelSymbols::Find(const MappedFile& file, Binary& binary) const {
  constexpr uint64_t kPageSize = 4096;
  binary.problem = {Code::kMissingBinary, "needs the recorded machine's /proc/kallsyms (see --kallsyms)"};
  for (const KallsymsSource& source : sources_) {
    const auto list = files_.Read(source.path, search_.features.embedded_kallsyms);
    if (!list->fault.empty()) binary.problem->text = "has no symbols: " + list->fault;
    const std::optional<uint64_t> shift = list->fault.empty() ? ShiftOf(source, *list->symbols) : std::nullopt;
    if (!shift) continue;
    if (file.kind == MappedFile::Kind::kKernel) {
      binary.list = [list](uint64_t address) { return list->symbols->core().Find(address); };
      binary.shift = *shift;
    } else {
      // Modules move on their own, and may be rebuilt. One is named only if it is still where it was.
      const symbols::Kallsyms::Part* const module = list->symbols->FindModule(file.ModuleName());
      if (*shift != 0 || module == nullptr || module->FirstCode() - file.first_map.start >= kPageSize) continue;
      binary.list = [list, module](uint64_t address) { return module->Find(address); };
    }
    binary.problem.reset();
    if (source.trust == KallsymsSource::Trust::kUnverified)
      binary.problem = {Code::kUnverifiedBinary, "is named by " + source.path};
    return;
  }
}

}  // namespace assay::perf
