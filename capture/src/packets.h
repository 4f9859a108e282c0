#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <unordered_map>

#include "fields.h"

namespace assay::capture {

using Message = protozero::pbf_writer;

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};
using IdsByText = std::unordered_map<std::string, uint64_t, TextHash, std::equal_to<>>;

inline void AddText(Message& message, uint32_t number, std::string_view text) {
  message.add_string(number, text.data(), text.size());
}

inline void AddInternedText(Message& interned, uint32_t table, uint64_t iid, std::string_view text) {
  Message entry(interned, table);
  entry.add_uint64(field::entry::kIid, iid);
  AddText(entry, field::entry::kText, text);
}

// One TracePacket, which is complete when this is destroyed.
class Packet {
 public:
  Packet(std::string& output, uint32_t sequence) : trace_(output), fields_(trace_, field::trace::kPacket) {
    fields_.add_uint32(field::packet::kSequenceId, sequence);
  }
  // One that relies on its sequence's defaults.
  Packet(std::string& output, uint32_t sequence, uint64_t ns) : Packet(output, sequence) {
    fields_.add_uint64(field::packet::kTimestamp, ns);
    fields_.add_uint32(field::packet::kSequenceFlags, field::packet::kNeedsState);
  }

  Message& fields() { return fields_; }
  Message Open(uint32_t number) { return {fields_, number}; }

  // Makes this the first of its sequence, whose times are of the monotonic clock. Gives the defaults, to add more.
  Message StartSequence() {
    fields_.add_uint32(field::packet::kSequenceFlags, field::packet::kStateCleared);
    fields_.add_bool(field::packet::kFirstOnSequence, true);
    Message defaults = Open(field::packet::kDefaults);
    defaults.add_uint32(field::defaults::kTimestampClockId, field::clock::kMonotonic);
    return defaults;
  }

 private:
  Message trace_;
  Message fields_;
};

// The packets that are not yet in the file, and what the sequences of all threads share.
class ProcessStream {
 public:
  // Begins with the clocks and the process.
  ProcessStream();

  std::string& output() { return output_; }
  pid_t pid() const { return pid_; }
  uint32_t NewSequence() { return ++last_sequence_; }
  uint64_t ThreadTrack(pid_t tid) const { return process_track() | static_cast<uint32_t>(tid); }
  uint64_t CounterTrack(std::string_view name);
  // By the snapshot in the trace, so that a reader gets the same nanosecond back even if the wall clock has been set.
  uint64_t ToRealtime(uint64_t ns) const { return ns + realtime_offset_; }

  // Events were dropped between the last packet of the sequence and this time.
  void AddLoss(uint32_t sequence, pid_t tid, uint64_t count, uint64_t until_ns);
  // Packets which say that all after this time is missing.
  static std::string Trailer(uint64_t ns);

 private:
  static constexpr uint32_t kOwnSequence = 2;  // 1 is that of Perfetto's tracing service.
  static constexpr uint32_t kTrailerSequence = 3;

  uint64_t process_track() const { return static_cast<uint64_t>(pid_) << 32; }
  void AddClocks();

  std::string output_;
  pid_t pid_;
  uint32_t last_sequence_ = kTrailerSequence;
  uint64_t realtime_offset_ = 0;
  IdsByText counter_tracks_;
};

}  // namespace assay::capture
