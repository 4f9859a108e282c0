#include "import/perf/preloader.h"

#include <algorithm>
#include <utility>

#include "import/perf/user_binaries.h"

namespace assay::perf {

Preloader::Preloader(const BinarySearch& search, const Events& events, bool inlined_frames)
    : search_(search), inlined_frames_(inlined_frames) {
  const Features& features = search.features;
  if (std::ranges::any_of(events.all(),
                          [](const Event& event) { return !event.excludes_kernel && !event.IsDummy(); })) {
    const std::vector<KallsymsSource> sources = FindKallsyms(search, features.BuildIdOf(std::string(kKernelName)));
    if (!sources.empty()) kallsyms_path_ = sources.front().path;
  }
  // Many binaries keep all cores busy later, and would take much memory now.
  constexpr size_t kMostPrograms = 12;
  if (features.build_ids().size() > kMostPrograms) return;
  for (const auto& [path, build_id] : features.build_ids()) {
    if (path.starts_with('/') && !IsModulePath(path) && !build_id.empty()) programs_.push_back({path, {build_id}});
  }
}

void Preloader::Run(const std::atomic<bool>& should_stop) {
  if (!should_stop && !kallsyms_path_.empty()) kallsyms_.Read(kallsyms_path_);
  for (auto& [path, binary] : programs_) {
    if (should_stop) return;
    FindElf({MappedFile::Kind::kOnDisk, path}, search_, binary);
    if (binary.elf) binary.elf->symbols();
    if (binary.elf && inlined_frames_) binary.elf->WithDebugEntries([](const symbols::DebugEntries&) {});
  }
}

std::unique_ptr<symbols::ElfFile> Preloader::Take(const std::string& path, std::string_view build_id) {
  const std::scoped_lock lock(mutex_);
  for (Program& program : programs_) {
    if (program.path == path && program.binary.build_id == build_id) return std::move(program.binary.elf);
  }
  return nullptr;
}

}  // namespace assay::perf
