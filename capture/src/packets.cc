#include "packets.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "clock.h"

namespace assay::capture {

ProcessStream::ProcessStream() : pid_(getpid()) {
  AddClocks();
  Packet packet(output_, kOwnSequence);
  Message track = packet.Open(field::packet::kTrackDescriptor);
  track.add_uint64(field::track::kUuid, process_track());
  Message process(track, field::track::kProcess);
  process.add_int32(field::process::kPid, pid_);
  process.add_string(field::process::kName, program_invocation_short_name);
}

// With these a reader can align the trace with any other of the same run, whichever clock that has.
void ProcessStream::AddClocks() {
  using namespace field::clock;
  const uint64_t monotonic = ReadNs(CLOCK_MONOTONIC);
  const uint64_t realtime = ReadNs(CLOCK_REALTIME);
  realtime_offset_ = realtime - monotonic;
  const std::array readings = {std::pair(kMonotonic, monotonic), std::pair(kRealtime, realtime),
                               std::pair(kBoottime, ReadNs(CLOCK_BOOTTIME)),
                               std::pair(kMonotonicRaw, ReadNs(CLOCK_MONOTONIC_RAW))};
  Packet packet(output_, kOwnSequence);
  packet.StartSequence();
  Message snapshot = packet.Open(field::packet::kClockSnapshot);
  snapshot.add_uint32(field::snapshot::kPrimaryTraceClock, kMonotonic);
  for (const auto& [id, ns] : readings) {
    Message clock(snapshot, field::snapshot::kClocks);
    clock.add_uint32(kId, id);
    clock.add_uint64(kTimestamp, ns);
  }
}

uint64_t ProcessStream::CounterTrack(std::string_view name) {
  if (const auto known = counter_tracks_.find(name); known != counter_tracks_.end()) return known->second;
  constexpr uint64_t kAboveAnyTid = uint64_t{1} << 31;
  const uint64_t uuid = process_track() + kAboveAnyTid + counter_tracks_.size();
  counter_tracks_.emplace(name, uuid);
  Packet packet(output_, kOwnSequence);
  Message track = packet.Open(field::packet::kTrackDescriptor);
  track.add_uint64(field::track::kUuid, uuid);
  track.add_uint64(field::track::kParentUuid, process_track());
  AddText(track, field::track::kName, name);
  track.add_message(field::track::kCounter, "", 0);
  return uuid;
}

// This is the format's only loss that has both a count and a time.
void ProcessStream::AddLoss(uint32_t sequence, pid_t tid, uint64_t count, uint64_t until_ns) {
  Packet packet(output_, sequence, until_ns);
  Message sample = packet.Open(field::packet::kPerfSample);
  sample.add_int32(field::sample::kPid, pid_);
  sample.add_int32(field::sample::kTid, tid);
  sample.add_uint64(field::sample::kRecordsLost, count);
}

// A gap starts at the packet before it, which here is an empty batch of messages.
std::string ProcessStream::Trailer(uint64_t ns) {
  std::string trailer;
  {
    Packet last(trailer, kTrailerSequence);
    last.StartSequence();
    last.fields().add_uint64(field::packet::kTimestamp, ns);
    last.fields().add_uint32(field::packet::kTimestampClockId, field::clock::kMonotonic);
    last.fields().add_message(field::packet::kAndroidLog, "", 0);
  }
  Packet(trailer, kTrailerSequence).fields().add_bool(field::packet::kPreviousPacketDropped, true);
  return trailer;
}

}  // namespace assay::capture
