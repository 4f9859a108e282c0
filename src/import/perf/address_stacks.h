#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "base/memory.h"
#include "import/perf/address_spaces.h"
#include "import/perf/recording.h"

namespace assay::perf {

using LocationId = Id<struct LocationTag>;
using CallersId = Id<struct CallersTag>;

// A place in a file of code, wherever a process had it mapped.
struct Location {
  FileId file;
  bool is_whole_function = false;
  uint64_t place = 0;
};

// The stacks of all samples as lists of locations, so that each location is named only once.
class AddressStacks {
 public:
  // Either part may be empty.
  struct Stack {
    CallersId callers;
    LocationId leaf;
  };
  struct Spaces {
    SpaceId user;
    SpaceId kernel;
    bool operator==(const Spaces&) const = default;
  };

  AddressStacks(const AddressSpaces& spaces, const CallChains& chains, size_t samples);

  void Add(const RawSample& sample, Spaces spaces);

  std::span<const Stack> stacks() const { return stacks_; }  // One for each sample.
  const std::vector<Location>& locations() const { return locations_; }
  size_t callers_count() const { return caller_bounds_.size() - 1; }
  // Innermost first.
  std::span<const LocationId> Callers(CallersId id) const {
    if (!id) return {};
    return {callers_.data() + caller_bounds_[id.index], callers_.data() + caller_bounds_[id.index + 1]};
  }

 private:
  // Most chains are only ever seen in one address space.
  struct FirstUse {
    Spaces spaces;
    CallersId callers;
    Mode mode = Mode::kUnknown;
  };
  struct CachedLocation {
    uint64_t address = 0;
    SpaceId space;
    LocationId location;
  };

  CallersId FindCallers(const RawSample& sample, Spaces spaces);
  CallersId AddCallers(const RawSample& sample, Spaces spaces);
  LocationId Locate(Mode mode, uint64_t address, Spaces spaces);
  Location Resolve(Mode mode, uint64_t address, Spaces spaces) const;
  LocationId Intern(const Location& location);

  const AddressSpaces& spaces_;
  const CallChains& chains_;
  LargeVector<Stack> stacks_;
  LargeVector<LocationId> callers_;
  std::vector<size_t> caller_bounds_ = {0};
  std::vector<Location> locations_;

  std::vector<FirstUse> first_uses_;
  absl::flat_hash_map<std::tuple<ChainId, SpaceId, SpaceId, Mode>, CallersId> other_uses_;
  std::vector<CachedLocation> user_cache_;
  std::vector<CachedLocation> kernel_cache_;
  absl::flat_hash_map<std::tuple<FileId, bool, uint64_t>, LocationId> location_ids_;
};

}  // namespace assay::perf
