#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "import/perf/address_spaces.h"
#include "import/perf/recording.h"

namespace assay::perf {

using LocationId = Id<struct LocationTag>;
using AddressNodeId = Id<struct AddressNodeTag>;

// A place in a file of code, wherever a process had it mapped.
struct Location {
  FileId file;
  bool is_whole_function = false;
  uint64_t place = 0;
};

// The stacks of all samples as one tree of locations, so that each location is named only once.
class AddressStacks {
 public:
  // A parent precedes its children.
  struct Node {
    AddressNodeId parent;
    LocationId location;
    uint32_t samples = 0;  // Those that end here.
  };
  struct Spaces {
    SpaceId user;
    SpaceId kernel;
    bool operator==(const Spaces&) const = default;
  };

  AddressStacks(const AddressSpaces& spaces, const CallChains& chains);

  // Empty for a sample that has no address.
  AddressNodeId Add(const RawSample& sample, Spaces spaces);

  const std::vector<Location>& locations() const { return locations_; }
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  // The last use of a chain. Most are only ever seen in one address space.
  struct ChainUse {
    Spaces spaces;
    AddressNodeId node;
    Mode mode = Mode::kUnknown;
    bool is_valid = false;
  };
  struct CachedLocation {
    uint64_t address = 0;
    SpaceId space;
    LocationId location;
  };

  AddressNodeId AddCallers(const RawSample& sample, Spaces spaces);
  AddressNodeId Child(AddressNodeId parent, LocationId location);
  LocationId Locate(Mode mode, uint64_t address, Spaces spaces);
  Location Resolve(Mode mode, uint64_t address, Spaces spaces) const;
  LocationId Intern(const Location& location);

  const AddressSpaces& spaces_;
  const CallChains& chains_;
  std::vector<ChainUse> chain_uses_;
  std::vector<CachedLocation> user_cache_;
  std::vector<CachedLocation> kernel_cache_;
  std::vector<LocationId> scratch_;
  std::vector<Location> locations_;
  std::vector<Node> nodes_;
  absl::flat_hash_map<std::tuple<FileId, bool, uint64_t>, LocationId> location_ids_;
  absl::flat_hash_map<uint64_t, AddressNodeId> children_;
};

}  // namespace assay::perf
