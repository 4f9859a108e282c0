#include "import/perf/call_chains.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace assay::perf {

Mode ModeOfRecord(uint16_t misc) {
  switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_KERNEL: return Mode::kKernel;
    case PERF_RECORD_MISC_USER: return Mode::kUser;
    case PERF_RECORD_MISC_HYPERVISOR: return Mode::kHypervisor;
    case PERF_RECORD_MISC_GUEST_KERNEL:
    case PERF_RECORD_MISC_GUEST_USER: return Mode::kGuest;
    default: return Mode::kUnknown;
  }
}

Mode ModeAfter(uint64_t marker, Mode before) {
  switch (marker) {
    case PERF_CONTEXT_KERNEL: return Mode::kKernel;
    case PERF_CONTEXT_USER: return Mode::kUser;
    case PERF_CONTEXT_HV: return Mode::kHypervisor;
    case PERF_CONTEXT_GUEST:
    case PERF_CONTEXT_GUEST_KERNEL:
    case PERF_CONTEXT_GUEST_USER: return Mode::kGuest;
    default: return before;
  }
}

ChainId CallChains::Intern(std::string_view entries) {
  if (entries.empty()) return {};
  const XXH128_hash_t hash = XXH3_128bits(entries.data(), entries.size());
  const Digest digest = {hash.low64, hash.high64};
  if (const auto known = ids_.find(digest, hash.low64); known != ids_.end()) return known->second;

  const std::span<uint64_t> copy = storage_.Allocate<uint64_t>(entries.size() / sizeof(uint64_t));
  entries.copy(reinterpret_cast<char*>(copy.data()), entries.size());
  chains_.emplace_back(copy);
  entries_ += copy.size();
  return ids_[digest] = ChainId::At(chains_.size() - 1);
}

}  // namespace assay::perf
