#include "export/convert/perfetto_layout.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <string>
#include <utility>

#include "assay/error.h"
#include "base/row_groups.h"
#include "export/convert/new_ids.h"
#include "export/convert/perfetto_packets.h"

namespace assay::convert {

class PerfettoLayout::Descriptors {
 public:
  Descriptors(const PerfettoLayout& layout, Piece& piece)
      : layout_(layout), trace_(layout.trace_), packets_(piece, layout.time_shift()), tally_(piece.tally) {}

  void AddProcess(ProcessId id) {
    using namespace perfetto::process_descriptor;
    const Process& process = trace_.processes[id.index];
    const bool is_renumbered = process.pid != Identifier{static_cast<uint64_t>(layout_.Pid(id))};
    Add(Uuid(id), 0, [&](Message& track) {
      Message descriptor(track, perfetto::track_descriptor::kProcess);
      descriptor.add_int32(kPid, layout_.Pid(id));
      AddName(descriptor, kProcessName, NameOrLostId(trace_, process.name, process.pid, is_renumbered));
      AddName(descriptor, kProcessLabels, trace_.LabelsOf(id));
      AddSortIndex(descriptor, kLegacySortIndex, process.sort_index);
      if (process.start > layout_.earliest())
        descriptor.add_uint64(kStartTimestampNs, packets_.Shifted(*process.start));
    });
  }

  void AddThread(ThreadId id, uint64_t uuid) {
    using namespace perfetto::thread_descriptor;
    Add(uuid, 0, [&](Message& track) {
      if (uuid != layout_.Uuid(id)) track.add_bool(perfetto::track_descriptor::kDisallowMergingWithSystemTracks, true);
      if (layout_.has_shared_tid_[id.index]) {
        Message(track, perfetto::track_descriptor::kChromeThread)
            .add_bool(perfetto::chrome_thread_descriptor::kIsSandboxedTid, true);
      }
      Message descriptor(track, perfetto::track_descriptor::kThread);
      descriptor.add_int32(kPid, layout_.Pid(id));
      descriptor.add_int64(kTid, layout_.Tid(id));
      AddName(descriptor, kThreadName, layout_.NameOf(id));
      AddSortIndex(descriptor, kLegacySortIndex, trace_.threads[id.index].sort_index);
    });
  }

  // For the tracks that are not those of a thread or process.
  void AddTrack(TrackId id) {
    using namespace perfetto::track_descriptor;
    const Timeline& timeline = trace_.TimelineOf(id);
    const bool is_first = trace_.tracks[id.index].lane == 0;
    if (timeline.rows.size() == 0) return;
    if (timeline.kind == TimelineKind::kThread) {
      if (is_first && HasThreadClock(timeline.rows)) AddThreadClock(timeline.thread);
    } else if (timeline.kind == TimelineKind::kCounter) {
      Add(layout_.Uuid(id), timeline.thread ? layout_.Uuid(timeline.thread) : Uuid(timeline.process),
          [&](Message& track) { DescribeCounter(timeline, track); });
    } else if (timeline.kind == TimelineKind::kAsync || !is_first) {
      Add(layout_.Uuid(id), Uuid(timeline.process),
          [&](Message& track) { AddName(track, kName, trace_.dictionary[timeline.name]); });
    }
  }

 private:
  template <class Filler>
  void Add(uint64_t uuid, uint64_t parent, const Filler& fill) {
    packets_.Add(std::nullopt, perfetto::trace_packet::kTrackDescriptor, [&](Message& track) {
      track.add_uint64(perfetto::track_descriptor::kUuid, uuid);
      if (parent != 0) track.add_uint64(perfetto::track_descriptor::kParentUuid, parent);
      fill(track);
    });
  }

  static void AddName(Message& message, uint32_t field, std::string_view name) {
    if (!name.empty()) AddText(message, field, name);
  }

  static void AddSortIndex(Message& message, uint32_t field, std::optional<int64_t> index) {
    if (index) message.add_int64(field, std::clamp<int64_t>(*index, INT32_MIN, INT32_MAX));
  }

  bool HasThreadClock(RowRange rows) const {
    const int64_t* const times = trace_.slice_details.thread_ts.begin();
    return trace_.has_details &&
           std::any_of(times + rows.first, times + rows.last, [](int64_t ts) { return ts != kUnknownTime; });
  }

  void AddThreadClock(ThreadId thread) {
    Add(layout_.ClockUuid(thread), layout_.Uuid(thread), [](Message& track) {
      Message(track, perfetto::track_descriptor::kCounter)
          .add_uint32(perfetto::counter_descriptor::kType, perfetto::counter_descriptor::kThreadTime);
    });
  }

  void DescribeCounter(const Timeline& timeline, Message& track) {
    using namespace perfetto::counter_descriptor;
    AddName(track, perfetto::track_descriptor::kName, trace_.dictionary[timeline.name]);
    const std::string_view unit = trace_.dictionary[timeline.unit];
    const uint32_t known = unit == "ns" ? kNanoseconds : unit == "count" ? kCount : unit == "bytes" ? kBytes : Unit{};
    Message counter(track, perfetto::track_descriptor::kCounter);
    counter.add_uint32(kUnit, known);  // Even if it is 0, as an empty message would not be written.
    if (known == 0) AddName(counter, kUnitName, unit);
    if (timeline.cpu) tally_.Note(Change::kCounterScope);
  }

  const PerfettoLayout& layout_;
  const Trace& trace_;
  PacketSequence packets_;
  Tally& tally_;
};

PerfettoLayout::PerfettoLayout(const Trace& trace, Tally& tally) : trace_(trace), earliest_(trace.bounds.start) {
  FindEarliest();
  Number(tally);
  tally.time_shift = time_shift();
  tally.Note(Change::kEarlierName, CountEarlierNames(trace));
}

// Not all times count towards the bounds.
void PerfettoLayout::FindEarliest() {
  TimeBounds all = trace_.bounds;
  for (const Timeline& timeline : trace_.timelines) {
    if (timeline.kind != TimelineKind::kCounter && timeline.rows.size() > 0)
      all.start = std::min(all.start, trace_.slices.ts[timeline.rows.first]);
  }
  for (const Flow& flow : trace_.flows) all.Include({std::min(flow.from_ts, flow.to_ts), flow.to_ts});
  if (!trace_.log.empty()) all.Include({trace_.log.front().ts, trace_.log.back().ts});
  earliest_ = all.start;
  if (Int128{all.end} - std::min<int64_t>(earliest_, 0) >= kEndOfTime)
    throw Error("the trace spans over 292 years, which Perfetto's timestamps cannot");
}

// To Perfetto an id is a positive number, and 0 is the idle task. Scheduling, samples and logs know a thread by a tid
// of 32 bits that no other has. Tracks can do without that, and then keep their tids.
void PerfettoLayout::Number(Tally& tally) {
  NewIds new_ids(trace_);
  const auto renumber = [&] {
    tally.Note(Change::kRenumbered);
    return new_ids.Next();
  };
  std::vector<bool> may_be_idle(trace_.processes.size());
  for (const Thread& thread : trace_.threads) {
    if (thread.tid == Identifier{0}) may_be_idle[thread.process.index] = true;
  }
  for (const Timeline& timeline : trace_.timelines) {
    if (timeline.process && timeline.rows.size() > 0) may_be_idle[timeline.process.index] = false;
  }
  absl::flat_hash_map<uint64_t, ProcessId> owners;  // Of each number. A pid is also the tid of a main thread.
  for (const Process& process : trace_.processes) {
    const ProcessId id = ProcessId::At(pids_.size());
    const uint64_t pid = process.pid.bits;
    const bool fits = pid <= INT32_MAX && (pid > 0 || may_be_idle[id.index]) && owners.try_emplace(pid, id).second;
    pids_.push_back(static_cast<int32_t>(fits ? pid : renumber()));
  }

  const bool are_tids_global = !trace_.sched.empty() || !trace_.samples.empty() || !trace_.log.empty();
  absl::flat_hash_set<std::pair<ProcessId, uint64_t>> seen;
  for (const Thread& thread : trace_.threads) {
    const uint64_t tid = thread.tid.bits;
    const bool is_idle = tid == 0 && Pid(thread.process) == 0;
    const bool is_shared = owners.try_emplace(tid, thread.process).first->second != thread.process;
    const bool is_usable = are_tids_global || is_shared ? tid <= INT32_MAX : tid < Identifier::kTextBit;
    const bool fits = is_idle || (tid > 0 && is_usable && !(is_shared && are_tids_global) &&
                                  seen.insert({thread.process, tid}).second);
    tids_.push_back(static_cast<int64_t>(fits ? tid : renumber()));
    has_shared_tid_.push_back(fits && is_shared);
  }
}

std::string PerfettoLayout::NameOf(ThreadId thread) const {
  const Thread& entry = trace_.threads[thread.index];
  return NameOrLostId(trace_, entry.name, entry.tid, entry.tid != Identifier{static_cast<uint64_t>(Tid(thread))});
}

uint64_t PerfettoLayout::Uuid(TrackId track) const {
  const Timeline& timeline = trace_.TimelineOf(track);
  if (trace_.tracks[track.index].lane == 0) {
    if (timeline.kind == TimelineKind::kThread) return Uuid(timeline.thread);
    if (timeline.kind == TimelineKind::kProcess) return Uuid(timeline.process);
    if (timeline.kind == TimelineKind::kGlobal) return 0;
  }
  return trace_.processes.size() + 2 * trace_.threads.size() + track.index + 1;
}

void PerfettoLayout::WriteDescriptors(Job& job) const {
  const RowGroups further_tracks(trace_.tracks.size(), trace_.threads.size(), [&](size_t track) {
    const Timeline& timeline = trace_.TimelineOf(TrackId::At(track));
    return trace_.tracks[track].lane > 0 && timeline.kind == TimelineKind::kThread ? timeline.thread.index : SIZE_MAX;
  });
  const auto describe = [&](size_t count, const std::function<void(Descriptors&, uint32_t)>& add) {
    job.WriteRanges(count, [&](RowRange rows, Piece& piece) {
      Descriptors descriptors(*this, piece);
      for (size_t row = rows.first; row < rows.last; ++row) add(descriptors, static_cast<uint32_t>(row));
    });
  };
  describe(trace_.processes.size(), [&](Descriptors& out, uint32_t row) {
    if (pids_[row] != 0) out.AddProcess({row});
  });
  describe(trace_.threads.size(), [&](Descriptors& out, uint32_t row) {
    if (tids_[row] == 0) return;
    // Perfetto takes each descriptor of a tid for a new thread, and gives scheduling and samples to the last.
    for (const uint32_t track : further_tracks[row]) out.AddThread({row}, Uuid(TrackId{track}));
    out.AddThread({row}, Uuid(ThreadId{row}));
  });
  describe(trace_.tracks.size(), [](Descriptors& out, uint32_t row) { out.AddTrack({row}); });
}

}  // namespace assay::convert
