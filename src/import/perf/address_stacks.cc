#include "import/perf/address_stacks.h"

#include "base/hash.h"

namespace assay::perf {
namespace {

constexpr int kLocationCacheBits = 13;

}  // namespace

AddressStacks::AddressStacks(const AddressSpaces& spaces, const CallChains& chains, size_t samples)
    : spaces_(spaces),
      chains_(chains),
      first_uses_(chains.size()),
      user_cache_(size_t{1} << kLocationCacheBits),
      kernel_cache_(size_t{1} << kLocationCacheBits) {
  stacks_.reserve(samples);
  callers_.reserve(chains.entries());
}

void AddressStacks::Add(const RawSample& sample, Spaces spaces) {
  Stack stack = {sample.callers ? FindCallers(sample, spaces) : CallersId{}};
  if (sample.is_whole_function) {
    Location function = Resolve(sample.mode, sample.ip, spaces);
    function.is_whole_function = true;
    stack.leaf = Intern(function);
  } else if (sample.has_ip) {
    stack.leaf = Locate(sample.mode, sample.ip, spaces);
  }
  stacks_.push_back(stack);
}

CallersId AddressStacks::FindCallers(const RawSample& sample, Spaces spaces) {
  FirstUse& first = first_uses_[sample.callers.index];
  if (!first.callers) first = {spaces, AddCallers(sample, spaces), sample.mode};
  if (first.spaces == spaces && first.mode == sample.mode) return first.callers;
  CallersId& other = other_uses_[{sample.callers, spaces.user, spaces.kernel, sample.mode}];
  if (!other) other = AddCallers(sample, spaces);
  return other;
}

CallersId AddressStacks::AddCallers(const RawSample& sample, Spaces spaces) {
  Mode mode = sample.mode;
  bool is_return_address = true;
  for (const uint64_t entry : chains_[sample.callers]) {
    if (IsMarker(entry)) {
      mode = ModeAfter(entry, mode);
    } else if (entry != 0) {  // What the outermost frame has for a return address.
      // A call may be the last instruction of its function.
      callers_.push_back(Locate(mode, entry - (is_return_address ? 1 : 0), spaces));
    }
    is_return_address = !IsMarker(entry);
  }
  caller_bounds_.push_back(callers_.size());
  return CallersId::At(callers_count() - 1);
}

LocationId AddressStacks::Locate(Mode mode, uint64_t address, Spaces spaces) {
  if (mode != Mode::kUser && mode != Mode::kKernel) return Intern(Resolve(mode, address, spaces));
  const SpaceId space = mode == Mode::kUser ? spaces.user : spaces.kernel;
  CachedLocation& cached =
      (mode == Mode::kUser ? user_cache_ : kernel_cache_)[HashBits(address + space.index, kLocationCacheBits)];
  if (!cached.location || cached.address != address || cached.space != space)
    cached = {address, space, Intern(Resolve(mode, address, spaces))};
  return cached.location;
}

Location AddressStacks::Resolve(Mode mode, uint64_t address, Spaces spaces) const {
  if (mode == Mode::kHypervisor) return {MappedFiles::kHypervisor};
  if (mode == Mode::kGuest) return {MappedFiles::kGuest};
  if (const Map map = spaces_.Find(mode == Mode::kKernel ? spaces.kernel : spaces.user, address); map.file)
    return {.file = map.file, .place = address + map.shift};
  // The kernel's map leaves out some of its code, such as that for start-up.
  return mode == Mode::kKernel ? Location{.file = MappedFiles::kKernel, .place = address}
                               : Location{MappedFiles::kUnknown};
}

LocationId AddressStacks::Intern(const Location& location) {
  LocationId& id = location_ids_[{location.file, location.is_whole_function, location.place}];
  if (!id) {
    id = LocationId::At(locations_.size());
    locations_.push_back(location);
  }
  return id;
}

}  // namespace assay::perf
