#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "import/perfetto/clocks.h"
#include "model/builders/trace_builder.h"

namespace assay::perfetto {

inline constexpr int64_t kNoId = INT64_MIN;

// A track, or else a thread. An id that is given overrides the track's.
struct Site {
  uint64_t uuid = 0;
  int64_t pid = kNoId;
  int64_t tid = kNoId;
};

// Where an event goes, as far as its own packet says. A track may be described anywhere in the trace, so this becomes a
// timeline only at the end.
struct Destination {
  enum class Kind : uint8_t {
    kTrack,
    kTrackValues,
    kProcess,  // The rest are Chrome's.
    kGlobal,
    kAsync,
    kLocalAsync,
    kNamedCounter,
  };

  auto Tie() const { return std::tie(site.uuid, site.pid, site.tid, id, clock, label, kind, space); }
  bool operator==(const Destination& other) const { return Tie() == other.Tie(); }

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Destination& destination) {
    return Hash::combine(std::move(hash), destination.Tie());
  }

  Site site;
  uint64_t id = 0;
  uint32_t clock = 0;
  LabelId label;
  Kind kind = Kind::kTrack;
  uint8_t space = 0;
};

struct CounterKind {
  uint64_t builtin_type = 0;
  int64_t multiplier = 1;
  bool is_incremental = false;
  StringId unit;
};

// The processes, threads and tracks that a trace describes.
class Tracks {
 public:
  explicit Tracks(TraceBuilder& builder) : builder_(builder), trace_(builder.trace()) {}

  void AddTrack(std::string_view descriptor, const Place& place);
  int64_t AddProcess(std::string_view descriptor, const Place& place);
  Site AddThread(std::string_view descriptor, const Place& place);
  void AddProcessTree(std::string_view tree, const Place& place);

  // Null unless it has been described as one. Any thread may ask while nothing is added.
  const CounterKind* FindCounter(uint64_t uuid) const;
  const absl::flat_hash_map<int32_t, int32_t>& tgids() const { return tgids_; }

  // The rest is for when all descriptors are in.
  void Resolve(const Destination& destination, const Place& place, SealedBatch::Entry& entry);
  Process& ProcessOf(const Site& site);
  ThreadId ThreadOf(const Site& site);

 private:
  struct Description {
    uint32_t index = 0;  // In order of first mention.
    bool is_described = false;
    bool is_owner_known = false;
    uint64_t parent = 0;
    StringId name;
    int64_t pid = kNoId;
    int64_t tid = kNoId;
    int64_t owner = kNoId;
    std::optional<CounterKind> counter;
  };

  Description& DescriptionOf(uint64_t uuid);
  CounterKind ReadCounter(std::string_view descriptor, const Place& place);
  int64_t OwnerOf(uint64_t uuid);
  int64_t PidOf(const Site& site) { return site.pid != kNoId || site.uuid == 0 ? site.pid : OwnerOf(site.uuid); }
  Identifier Identify(int64_t id) { return id == kNoId ? Identifier{} : trace_.dictionary.Identify(id); }
  void ResolveTrack(const Destination& destination, const Place& place, SealedBatch::Entry& entry);

  TraceBuilder& builder_;
  Trace& trace_;
  absl::flat_hash_map<uint64_t, Description> tracks_;
  absl::flat_hash_map<int32_t, int32_t> tgids_;
};

}  // namespace assay::perfetto
