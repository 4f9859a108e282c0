#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/decimal.h"
#include "base/memory.h"
#include "model/arguments.h"
#include "model/causality.h"
#include "model/dictionary.h"
#include "model/gpu.h"
#include "model/graphics.h"
#include "model/hardware.h"
#include "model/ids.h"
#include "model/kernel.h"
#include "model/ledger.h"
#include "model/time.h"

namespace assay {

struct Process {
  Identifier pid;
  StringId name;
  StringId labels;  // What tells it from others of its name, such as "GPU 0" or a page's title.
  std::optional<int64_t> sort_index;
  std::optional<int64_t> start;
  std::optional<int64_t> end;
  StringId input;                    // In a merged trace, the rank or file that it came from.
  std::optional<int64_t> input_end;  // And where that ends.
};

inline constexpr int16_t kUnknownPriority = std::numeric_limits<int16_t>::min();

inline int16_t AsPriority(int64_t value) {
  return value == static_cast<int16_t>(value) ? static_cast<int16_t>(value) : kUnknownPriority;
}

inline std::optional<int64_t> KnownPriority(int16_t priority) {
  return priority == kUnknownPriority ? std::nullopt : std::optional<int64_t>(priority);
}

enum class ThreadRole : uint8_t { kTask, kIdle, kInterrupt };

std::string_view RoleName(ThreadRole role);

struct Thread {
  Identifier tid;
  ProcessId process;
  StringId name;
  std::optional<int64_t> sort_index;
  // The producer made this thread up to show totals of work that other threads already hold.
  bool is_summary = false;
  ThreadRole role = ThreadRole::kTask;
  int16_t priority = kUnknownPriority;  // The last that it had of its own.
  std::optional<int64_t> start;
  std::optional<int64_t> end;
};

// What a thread was called from some time on. `Thread::name` is the last of these.
struct ThreadName {
  ThreadId thread;
  int64_t since;
  StringId name;
};

enum class TimelineKind : uint8_t { kThread, kAsync, kProcess, kGlobal, kCounter };

// All that happened in one place: on a thread, in an async operation, to a counter. Its rows are adjacent, and in
// order of time. It has one track, with the same index, and further ones if its slices cross.
struct Timeline {
  TimelineKind kind;
  ProcessId process;
  ThreadId thread;
  StringId name;
  RowRange rows;  // Counter values for a counter, and otherwise slices.
  uint32_t tracks = 1;
  StringId unit;  // Of a counter.
  CpuId cpu;      // Likewise, if it is about one.
};

struct Track {
  TimelineId timeline;
  uint32_t lane;  // 0 for the timeline's first track.
};

// 40 bytes a slice. Within a timeline: earlier start first, then longer first, so a parent precedes its children.
struct Slices {
  Column<int64_t> ts;
  Column<int64_t> dur;       // kOpenDuration if it never ends.
  Column<int64_t> self_dur;  // Not covered by children. An open slice runs to the end of the trace.
  Column<LabelId> label;
  Column<SliceId> parent;
  Column<TrackId> track;
  Column<uint32_t> depth;

  size_t size() const { return ts.size(); }
  int64_t end(size_t row) const { return EndOf(ts[row], dur[row]); }
};

// Empty unless details were asked for.
struct SliceDetails {
  Column<uint64_t> byte_offset;
  Column<int64_t> thread_ts;   // Or kUnknownTime.
  Column<int64_t> thread_dur;  // Or kUnknownTime.
  Column<ArgSetId> arguments;
};

// A named stage that an async slice enters, or that it has just passed.
struct SliceStep {
  SliceId slice;
  int64_t ts;
  LabelId label;
  bool is_past;
  ArgSetId arguments;
};

struct Flow {
  SliceId from;
  SliceId to;
  int64_t from_ts;
  int64_t to_ts;
  LabelId label;
  ArgSetId arguments;
};

struct CounterValue {
  int64_t ts;
  Number value;
  TrackId track;
};

// A file of code.
struct Mapping {
  StringId name;
  StringId build_id;  // In hexadecimal.
  StringId problem;   // Why its code has no names, if it has none.
};

struct Frame {
  StringId name;
  MappingId mapping;
  std::optional<int64_t> line;
  bool is_inlined = false;
  bool is_unnamed = false;  // Its name only says what file the code is in, such as "[libc.so.6]".
};

// A stack, as a frame and the stack of its caller. A parent precedes its children.
struct Callsite {
  CallsiteId parent;
  FrameId frame;
  uint32_t depth;
};

struct Sample {
  int64_t ts = kUnknownTime;
  int64_t weight = 1;
  ThreadId thread;
  CpuId cpu;
  CallsiteId callsite;
  StringId event;
  SliceId slice;  // The innermost one of its thread.
  ArgSetId arguments;
  SpeRecordId spe;
};
static_assert(sizeof(Sample) == 48);

// What the producer says about one kind of sample.
struct SampleEvent {
  StringId name;
  std::optional<int64_t> interval_ns;
  std::optional<uint64_t> period;  // Events from one sample to the next, if that is fixed.
  bool is_exhaustive = false;      // The weights count everything that was traced, and are no estimate.
  bool is_summed = false;          // A row stands for all the samples of its stack, whose number is not known.
  bool is_default = false;         // The producer means this kind to be shown first.
  StringId unit;                   // Of the weights, such as "bytes".
};

// A thread's stay on a CPU.
struct SchedSlice {
  int64_t ts;
  int64_t dur = kOpenDuration;
  CpuId cpu;
  ThreadId thread;
  StringId end_state;
  int16_t priority = kUnknownPriority;
  bool is_return = false;  // From an interrupt, and so no switch.
};
static_assert(sizeof(SchedSlice) == 32);

struct ThreadState {
  int64_t ts;
  int64_t dur = kOpenDuration;
  CpuId cpu;  // While it runs.
  ThreadId thread;
  StringId state;
  ThreadId waker;
  bool is_woken_by_interrupt = false;  // Which happened to run on top of the waker.
};

// One job of a task, from being woken to going back to sleep, or one call of an interrupt.
struct Instance {
  int64_t ready;  // Or kUnknownTime.
  int64_t start;
  int64_t end;
  int64_t execution;
  ThreadId thread;
  uint32_t fragments : 31;
  uint32_t follows : 1;  // The distance from the thread's previous instance is a period.

  int64_t released() const { return ready == kUnknownTime ? start : ready; }
  std::optional<int64_t> startup() const { return ready == kUnknownTime ? std::nullopt : std::optional(start - ready); }
};

// An instance that touches a loss or an edge of the trace.
struct PartialInstance {
  int64_t ts;
  ThreadId thread;
};

// What the program printed.
struct LogMessage {
  int64_t ts;
  ThreadId thread;
  StringId channel;
  StringId text;
};

// One of Linux's trace events, whether or not more was made of it.
struct FtraceEvent {
  int64_t ts;
  CpuId cpu;
  ThreadId thread;
  StringId name;
  ArgSetId arguments;
};

// What the recorded machine's clocks read at timestamp 0, as far as the trace says.
struct MachineClocks {
  std::optional<int64_t> monotonic;
  std::optional<int64_t> monotonic_raw;
  std::optional<int64_t> boottime;
};

// One of the inputs of a merged trace.
struct MergedInput {
  std::string name;
  std::string label;
  std::string format;
  int64_t shift_ns = 0;    // Added to its times.
  std::string aligned_by;  // Empty if nothing relates its clock to the others.
  int64_t cpu_shift = 0;   // Added to the numbers of its CPUs.
};

struct MetadataEntry {
  std::string name;
  std::optional<std::string> text;
  std::optional<int64_t> integer;
};

struct Trace;

// Fills `gpu` and `implied_flows`, which takes as long as the load, and which few questions need. It interns nothing.
struct PendingLinks {
  std::function<void(Trace&)> link;
  std::once_flag once;
};

struct Trace {
  struct Source {
    std::string name;
    std::string format;
    std::string compression;
    std::string producer;       // Empty if unknown.
    bool has_gpu_work = false;  // Known whether or not `gpu` is filled.
    std::vector<MergedInput> inputs;
    std::vector<std::string> cuts;  // Each filter that the rows have been through since the ledger was made.
    std::string stored_from;        // The source of a stored trace, which the rest describes.
  };

  Source source;
  Ledger ledger;
  Dictionary dictionary;
  TimeBounds bounds;                       // Of slices, counter values, samples and scheduling.
  std::optional<int64_t> clock_offset_ns;  // The wall time, since 1970, of timestamp 0.
  MachineClocks clocks;
  bool is_in_ticks = false;  // Times count ticks of an unknown length, and are no nanoseconds.
  std::vector<MetadataEntry> metadata;

  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<ThreadName> thread_names;  // By thread, and then in order of time.
  std::vector<Timeline> timelines;
  std::vector<Track> tracks;

  Slices slices;
  std::vector<SliceStep> steps;
  Column<Flow> flows;
  std::vector<Flow> implied_flows;  // What the rules of a runtime add, such as a launch or the wait for a stream.
  Column<CounterValue> counters;

  std::vector<Mapping> mappings;
  std::vector<Frame> frames;
  LargeVector<Callsite> callsites;
  LargeVector<Sample> samples;  // In order of time.
  std::vector<SampleEvent> sample_events;

  LargeVector<SchedSlice> sched;  // In order of time, as are the states.
  LargeVector<ThreadState> thread_states;
  LargeVector<Instance> instances;  // Each thread's are in order of time.
  std::vector<PartialInstance> partial_instances;

  Causality causality;
  Gpu gpu;
  std::unique_ptr<PendingLinks> pending_links;
  Graphics graphics;

  Kernel kernel;
  LargeVector<LogMessage> log;  // In order of time, as are the next.
  LargeVector<FtraceEvent> ftrace_events;

  std::vector<AuxStream> aux_streams;
  std::deque<SpeRecord> spe_records;  // Only with details. Each belongs to a sample.

  bool has_details = false;
  SliceDetails slice_details;
  Arguments arguments;

  bool empty() const;
  // To be called before reading what `pending_links` fills. Thread-safe.
  void Link() const;
  StringId SliceName(size_t row) const { return dictionary[slices.label[row]].name; }
  const Timeline& TimelineOf(TrackId track) const { return timelines[tracks[track.index].timeline.index]; }
  // Up to when what never ends is known to have run: the end of the trace, or in a merged one, of its own input.
  int64_t RecordedUntil(ProcessId process) const {
    return process ? std::min(bounds.end, processes[process.index].input_end.value_or(kEndOfTime)) : bounds.end;
  }
  int64_t RecordedUntil(ThreadId thread) const {
    return RecordedUntil(thread ? threads[thread.index].process : ProcessId{});
  }
  // Likewise for a slice that is open.
  int64_t SliceEnd(size_t row) const {
    return slices.dur[row] == kOpenDuration ? RecordedUntil(TimelineOf(slices.track[row]).process) : slices.end(row);
  }
  // Whether a slice only marks a stretch of a GPU's stream.
  bool IsOverlay(size_t row) const {
    return !gpu.overlays.empty() && std::ranges::count(gpu.overlays, dictionary[slices.label[row]].category) > 0;
  }
  // Null if the producer says nothing about this kind.
  const SampleEvent* FindEvent(StringId name) const;
  // Empty for a sample with no stack. Without `inlined`, it is the function that inlined code became a part of.
  FrameId LeafOf(CallsiteId callsite, bool inlined) const;

  // Its labels, after that of its input. Empty if it has neither.
  std::string LabelsOf(ProcessId process) const;
  // For people: "Renderer [7431]", "CrRendererMain [259]".
  std::string Describe(ProcessId process) const;
  std::string Describe(ThreadId thread) const;
  // "Samples", "queue 0x20001a40"; "send Samples (failed)".
  std::string Describe(ObjectId object) const;
  std::string Describe(const KernelEvent& event) const;
  std::string FormatTime(__int128_t duration) const;
};

}  // namespace assay
