#include "import/perfetto/tracks.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "import/perfetto/packet.h"
#include "import/text/lines.h"

namespace assay::perfetto {
namespace {

// Chrome's async ids have the spaces 0 and 1.
constexpr uint8_t kDescribedSpace = 2;

}  // namespace

Tracks::Description& Tracks::DescriptionOf(uint64_t uuid) {
  return tracks_.try_emplace(uuid, Description{static_cast<uint32_t>(tracks_.size())}).first->second;
}

void Tracks::AddTrack(std::string_view descriptor, const Place& place) {
  using namespace track_descriptor;
  Description& track = DescriptionOf(FindField(descriptor, kUuid).value);
  track.is_described = true;
  StringId name;
  ForEachField(descriptor, [&](const proto::Field& field) {
    switch (field.number) {
      case kName:
      case kStaticName:
      case kAtraceName: track.name = name = InternLoosely(field.bytes, place, trace_); break;
      case kParentUuid: track.parent = field.value; break;
      case kProcess: track.pid = AddProcess(field.bytes, place); break;
      case kCounter: track.counter = ReadCounter(field.bytes, place); break;
      case kThread: {
        const Site thread = AddThread(field.bytes, place);
        track.pid = thread.pid;
        track.tid = thread.tid;
        break;
      }
      default: break;
    }
  });
  if (track.pid == kNoId && track.tid == kNoId) return;
  const Site site = {.pid = track.pid, .tid = track.tid};
  const ThreadId thread = track.tid == kNoId ? ThreadId{} : ThreadOf(site);
  StringId& own_name = thread ? trace_.threads[thread.index].name : ProcessOf(site).name;
  if (!own_name) own_name = name;
}

CounterKind Tracks::ReadCounter(std::string_view descriptor, const Place& place) {
  using namespace counter_descriptor;
  static constexpr auto kUnits = std::to_array<std::string_view>({"", "ns", "count", "bytes"});
  CounterKind counter;
  ForEachField(descriptor, [&](const proto::Field& field) {
    if (field.number == kType) counter.builtin_type = field.value;
    if (field.number == kUnitMultiplier && field.i64() > 0) counter.multiplier = field.i64();
    if (field.number == kIsIncremental) counter.is_incremental = field.value != 0;
    if (field.number == kUnitName) counter.unit = InternLoosely(field.bytes, place, trace_);
    if (field.number == kUnit && field.value > 0 && field.value < kUnits.size())
      counter.unit = trace_.dictionary.Intern(kUnits.at(field.value));
  });
  return counter;
}

int64_t Tracks::AddProcess(std::string_view descriptor, const Place& place) {
  using namespace process_descriptor;
  const int64_t pid = FindField(descriptor, kPid).i32();
  Process& process = ProcessOf({.pid = pid});
  std::vector<std::string_view> labels;
  ForEachField(descriptor, [&](const proto::Field& field) {
    const bool names_it = field.number == kProcessName || (field.number == kCmdline && !process.name);
    if (names_it && !field.bytes.empty()) process.name = InternLoosely(field.bytes, place, trace_);
    if (field.number == kLegacySortIndex) process.sort_index = field.i32();
    if (field.number == kStartTimestampNs && field.i64() > 0) process.start = field.i64();
    if (field.number == kProcessLabels) labels.push_back(field.bytes);
  });
  if (!labels.empty()) process.labels = InternLoosely(fmt::to_string(fmt::join(labels, ",")), place, trace_);
  return pid;
}

Site Tracks::AddThread(std::string_view descriptor, const Place& place) {
  using namespace thread_descriptor;
  const proto::Field pid = FindField(descriptor, kPid);
  const Site site = {.pid = pid.number == 0 ? kNoId : pid.i32(), .tid = FindField(descriptor, kTid).i64()};
  const ThreadId id = ThreadOf(site);
  Thread& thread = trace_.threads[id.index];
  ForEachField(descriptor, [&](const proto::Field& field) {
    if (field.number == kThreadName && !field.bytes.empty()) thread.name = InternLoosely(field.bytes, place, trace_);
    if (field.number == kLegacySortIndex) thread.sort_index = field.i32();
  });
  if (site.pid != kNoId && std::in_range<int32_t>(site.tid))
    tgids_.try_emplace(static_cast<int32_t>(site.tid), static_cast<int32_t>(site.pid));
  return site;
}

void Tracks::AddProcessTree(std::string_view tree, const Place& place) {
  using namespace process_tree;
  ForEachField(tree, [&](const proto::Field& entry) {
    if (entry.number == kProcesses) {
      const int32_t pid = FindField(entry.bytes, process::kPid).i32();
      tgids_[pid] = pid;
      Process& known = ProcessOf({.pid = pid});
      bool is_first = true;
      ForEachField(entry.bytes, [&](const proto::Field& field) {
        if (field.number == process::kCmdline && std::exchange(is_first, false) && !field.bytes.empty())
          known.name = InternLoosely(field.bytes, place, trace_);
      });
    } else if (entry.number == kThreads) {
      const int32_t tid = FindField(entry.bytes, thread::kTid).i32();
      const ThreadId id = ThreadOf({.pid = tgids_[tid] = FindField(entry.bytes, thread::kTgid).i32(), .tid = tid});
      if (const std::string_view name = FindField(entry.bytes, thread::kName).bytes; !name.empty())
        trace_.threads[id.index].name = InternLoosely(name, place, trace_);
    }
  });
}

const CounterKind* Tracks::FindCounter(uint64_t uuid) const {
  const auto track = tracks_.find(uuid);
  if (track == tracks_.end()) return nullptr;
  const std::optional<CounterKind>& counter = track->second.counter;
  return counter ? &*counter : nullptr;
}

// Each track is visited once, however long the chain of parents is, and a cycle has no owner.
int64_t Tracks::OwnerOf(uint64_t uuid) {
  std::vector<Description*> chain;
  int64_t owner = kNoId;
  for (auto entry = tracks_.find(uuid); entry != tracks_.end(); entry = tracks_.find(entry->second.parent)) {
    Description& track = entry->second;
    owner = track.is_owner_known ? track.owner : track.pid;
    if (std::exchange(track.is_owner_known, true)) break;
    chain.push_back(&track);
    if (owner != kNoId) break;
  }
  for (Description* const track : chain) track->owner = owner;
  return owner;
}

Process& Tracks::ProcessOf(const Site& site) {
  const ProcessId id = builder_.ProcessFor(Identify(PidOf(site)));
  return trace_.processes[id.index];
}

ThreadId Tracks::ThreadOf(const Site& site) {
  const int64_t tid = site.tid != kNoId || site.uuid == 0 ? site.tid : DescriptionOf(site.uuid).tid;
  return builder_.ThreadFor(Identify(PidOf(site)), Identify(tid));
}

void Tracks::Resolve(const Destination& destination, const Place& place, SealedBatch::Entry& entry) {
  using enum Destination::Kind;
  const int64_t pid = PidOf(destination.site);
  const Identifier process = Identify(pid);
  entry.owner = pid == kNoId ? kNoOwner : process;
  entry.key = {TimelineKind::kAsync, destination.space, destination.label, {}, {destination.id}};
  switch (destination.kind) {
    case kTrack:
    case kTrackValues: return ResolveTrack(destination, place, entry);
    case kGlobal: entry.key = {.kind = TimelineKind::kGlobal}; return;
    case kProcess: entry.key = {.kind = TimelineKind::kProcess, .process = process}; return;
    case kAsync: return;
    case kLocalAsync: entry.key.process = process; return;
    case kNamedCounter: entry.key = {TimelineKind::kCounter, 0, destination.label, process, {destination.id}}; return;
  }
}

void Tracks::ResolveTrack(const Destination& destination, const Place& place, SealedBatch::Entry& entry) {
  const Site& site = destination.site;
  const bool has_values = destination.kind == Destination::Kind::kTrackValues;
  const Identifier process = Identify(PidOf(site));
  if (site.tid != kNoId && !has_values) {
    entry.key = {.kind = TimelineKind::kThread, .process = process, .id = Identify(site.tid)};
    entry.owner = process;
    return;
  }
  Description& track = DescriptionOf(site.uuid);
  if (site.uuid != 0 && !std::exchange(track.is_described, true))
    trace_.ledger.findings.Add(Code::kUndescribedTrack, place, [&] { return fmt::format("uuid {}", site.uuid); });
  entry.run.stack = track.index + 1;
  if (has_values || (track.tid == kNoId && track.pid == kNoId && site.uuid != 0)) {
    entry.key = {.kind = has_values ? TimelineKind::kCounter : TimelineKind::kAsync,
                 .space = kDescribedSpace,
                 .id = {track.index}};
    Timeline& timeline = builder_.TimelineAt(entry.key, entry.owner);
    timeline.name = track.name;
    if (!has_values) return;
    const CounterKind counter = track.counter.value_or(CounterKind{});
    timeline.unit = counter.unit;
    if (timeline.name) return;
    timeline.name = trace_.dictionary.Intern(counter.builtin_type == counter_descriptor::kThreadTime ? "thread_time"
                                             : counter.builtin_type == counter_descriptor::kThreadInstructionCount
                                                 ? "thread_instruction_count"
                                                 : fmt::format("counter {}", site.uuid));
  } else if (track.tid != kNoId) {
    entry.key = {.kind = TimelineKind::kThread, .process = process, .id = Identify(track.tid)};
    entry.owner = process;
  } else {
    entry.key = {.kind = track.pid == kNoId ? TimelineKind::kGlobal : TimelineKind::kProcess, .process = process};
  }
}

}  // namespace assay::perfetto
