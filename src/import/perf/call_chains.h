#pragma once

#include <absl/container/flat_hash_map.h>
#include <linux/perf_event.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/memory.h"
#include "model/ids.h"

namespace assay::perf {

enum class Mode : uint8_t { kUnknown, kKernel, kUser, kHypervisor, kGuest };

Mode ModeOfRecord(uint16_t misc);

// Among the addresses of a chain are markers, which set the mode of what follows.
inline bool IsMarker(uint64_t entry) { return entry >= static_cast<uint64_t>(PERF_CONTEXT_MAX); }
Mode ModeAfter(uint64_t marker, Mode before);

using ChainId = Id<struct ChainTag>;

// The distinct lists of callers, leaf first. They start in the mode of their sample, with a return address.
// The first address after a marker is where that mode was interrupted, and so is no return address.
// The sampled address itself is left out, as it is what varies most.
class CallChains {
 public:
  // `entries` is an array of u64 in this machine's order, at any alignment.
  ChainId Intern(std::string_view entries);
  ChainId Intern(std::span<const uint64_t> entries) {
    return Intern({reinterpret_cast<const char*>(entries.data()), entries.size_bytes()});
  }

  size_t size() const { return chains_.size(); }
  size_t entries() const { return entries_; }
  std::span<const uint64_t> operator[](ChainId id) const {
    return id ? chains_[id.index] : std::span<const uint64_t>();
  }

 private:
  struct Digest {
    struct Hash {
      size_t operator()(Digest digest) const { return digest.low; }
    };
    bool operator==(const Digest&) const = default;

    uint64_t low;
    uint64_t high;
  };

  Arena storage_;
  std::vector<std::span<const uint64_t>> chains_;
  size_t entries_ = 0;
  // By 128 bits of hash, which spares each sample a cache miss to compare its chain. Two never agree by chance.
  absl::flat_hash_map<Digest, ChainId, Digest::Hash> ids_;
};

}  // namespace assay::perf
