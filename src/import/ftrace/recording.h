#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/memory.h"
#include "model/builders/trace_builder.h"

// Linux's trace events, whether they came as text or in Perfetto's bundles.
namespace assay::ftrace {

inline constexpr int32_t kUnknown = INT32_MIN;

struct Event {
  // Each comment says what `other` and `value` are.
  enum class Kind : uint8_t {
    kOther,
    kSwitch,  // The next task, and the state of this one unless `state` has it.
    kWake,    // The task that is woken.
    kMark,
    kFrequency,  // These two: the CPU, and its frequency or idle state.
    kIdle,
    kNewThread,  // These four: the task that it is about.
    kNewProcess,
    kRename,
    kExit,
    kGap,  // No event: some were lost just before. The value is their number, or 0 if that is unknown.
  };
  struct Texts {
    std::string_view mark;       // What a program wrote to trace_marker.
    std::string_view arguments;  // As FlatArguments, and only with details.
  };

  int64_t ts = 0;
  uint64_t origin = 0;
  int64_t value = 0;
  const Texts* texts = nullptr;
  int32_t tid = kUnknown;  // If unknown, it is whatever the last switch left on the CPU.
  int32_t tgid = kUnknown;
  int32_t other = kUnknown;
  int32_t priority = kUnknown;  // Of the other.
  CpuId cpu;
  StringId name;
  StringId comm;
  StringId other_comm;
  StringId state;
  Kind kind = Kind::kOther;
  bool is_in_interrupt = false;
};

// Copies both. Null if both are empty.
const Event::Texts* KeepTexts(std::string_view mark, std::string_view arguments, Arena& arena);

inline Event::Kind KindOfNewTask(uint64_t clone_flags) {
  constexpr uint64_t kCloneThread = 0x10000;
  return (clone_flags & kCloneThread) != 0 ? Event::Kind::kNewThread : Event::Kind::kNewProcess;
}

struct Recording {
  LargeVector<Event> events;                    // Each CPU's are in order of time.
  absl::flat_hash_map<int32_t, int32_t> tgids;  // By tid, from other parts of the trace.
  std::optional<bool> is_before_linux_4_14;     // Which gave the bits of a task's state other meanings.
};

// Gives each gap the time of its CPU's next event, or else of the last event of all. The events are as they were read.
void DateGaps(std::span<Event> events);

// Makes scheduling, slices, counters, messages, losses and `Trace::ftrace_events`. The records are counted already.
void Replay(Recording recording, TraceBuilder& builder);

}  // namespace assay::ftrace
