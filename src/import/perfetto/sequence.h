#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "import/ftrace/recording.h"
#include "import/perfetto/clocks.h"
#include "import/perfetto/packet.h"
#include "import/perfetto/tracks.h"

namespace assay::perfetto {

// What a writer says once and then relies on, until it clears its state.
class IncrementalState {
 public:
  void AddInterned(std::string_view interned_data);
  void SetDefaults(std::string_view defaults);
  void SetThread(std::string_view descriptor);

  // The whole entry of this field of InternedData.
  std::optional<std::string_view> Find(uint32_t field, uint64_t iid) const;
  std::optional<std::string_view> FindText(uint32_t field, uint64_t iid) const;

  // Empty unless it was kept.
  LabelId FindLabel(uint64_t name, uint64_t category) const {
    if (name < first_labels_.size() && first_labels_[name].category == category) return first_labels_[name].label;
    const auto known = other_labels_.find({name, category});
    return known == other_labels_.end() ? LabelId{} : known->second;
  }
  void KeepLabel(uint64_t name, uint64_t category, LabelId label);

  uint32_t clock = kUnstatedClock;
  uint64_t track = 0;
  std::vector<uint64_t> extra_tracks;
  std::vector<uint64_t> extra_double_tracks;
  std::string timebase;

  Site thread;
  std::optional<uint64_t> reference_us;
  uint64_t reference_thread_us = 0;
  absl::flat_hash_map<uint64_t, Number> counter_sums;

  // Made from interned entries.
  absl::flat_hash_map<uint64_t, uint32_t> frames;
  absl::flat_hash_map<uint64_t, uint32_t> stacks;
  StringId sample_event;

 private:
  struct FirstLabel {
    uint32_t category = 0;
    LabelId label;
  };

  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, std::string> entries_;
  // Writers number their names from 1 and seldom give one two categories, so an array spares most cache misses.
  std::vector<FirstLabel> first_labels_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, LabelId> other_labels_;
};

struct RawFrame {
  StringId name;
  StringId path;
  StringId build_id;
  uint32_t line = 0;
  uint64_t address = 0;
};

struct RawSample {
  ClockTime time;
  uint64_t origin;
  Site site;
  CpuId cpu;
  StringId event;
  uint32_t stack;  // Or kNoStack.

  static constexpr uint32_t kNoStack = UINT32_MAX;
};

// Text or values that can be filed only once the threads and clocks are known.
struct Note {
  enum class Kind : uint8_t { kMetadata, kMetadataEvent, kMessage, kFtraceText };

  Kind kind;
  uint64_t origin;
  ClockTime time;
  Site site;
  StringId name;
  std::string content;  // The first two have FlatArguments.
};

struct RawLoss {
  uint64_t origin;
  std::optional<ClockTime> from;
  std::optional<ClockTime> until;
  Loss loss;
  Site site;
};

// The packets of one writer. They depend on each other, and on no other writer's.
class Sequence {
 public:
  void AddSnapshot(std::string_view snapshot);

  // Call once for each packet that has a timestamp, as it may be a difference. Nothing if the clock is not known.
  std::optional<ClockTime> TimeOf(const Packet& packet, uint64_t origin);

  IncrementalState state;
  bool is_started = false;
  bool has_state = false;
  bool has_gap = false;  // Packets were dropped since the state was cleared.
  bool starts_late = false;
  std::optional<ClockTime> first_time;
  std::optional<ClockTime> latest_time;
  std::optional<uint64_t> last_difference;  // The origin of the last time that is relative to another.

  struct Yield {
    LargeVector<ftrace::Event> ftrace_events;
    uint32_t ftrace_clock = kUnstatedClock;
    std::optional<uint64_t> ftrace_offset;  // From the kernel's clock to boot time.
    absl::flat_hash_map<uint32_t, StringId> ftrace_names;
    std::vector<RawFrame> frames;
    std::vector<uint32_t> stack_frames;  // Each stack's, from its root.
    std::vector<size_t> stack_ends;
    std::vector<RawSample> samples;
    std::vector<SampleEvent> sample_events;
    std::vector<Note> notes;
    std::vector<RawLoss> losses;
  };
  Yield yield;
  size_t losses_with_end = 0;

 private:
  struct OwnClock {
    ClockReading reading;
    uint32_t base;    // A clock that all sequences share.
    uint64_t offset;  // To that one.
  };
  std::vector<OwnClock> clocks_;
};

}  // namespace assay::perfetto
