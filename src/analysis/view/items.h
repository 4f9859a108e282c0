#pragma once

#include <array>
#include <string>

#include "assay/view.h"
#include "model/trace.h"

// The tables that a view draws, each behind the same few functions.
namespace assay::view {

inline constexpr std::array kTrackKinds = {TrackKind::kCpu,     TrackKind::kFrames,   TrackKind::kStates,
                                           TrackKind::kSamples, TrackKind::kMessages, TrackKind::kSlices,
                                           TrackKind::kCounter};

// What holds unless a table says otherwise.
struct Items {
  const Trace& trace;

  static bool IsDrawn(size_t /*row*/) { return true; }
  static bool IsOpen(size_t /*row*/) { return false; }
  static StringId Name(size_t /*row*/) { return {}; }
};

struct SliceItems : Items {
  static constexpr TrackKind kKind = TrackKind::kSlices;
  size_t size() const { return trace.slices.size(); }
  int64_t Start(size_t row) const { return trace.slices.ts[row]; }
  int64_t End(size_t row) const { return std::max(Start(row), trace.SliceEnd(row)); }
  bool IsOpen(size_t row) const { return trace.slices.dur[row] == kOpenDuration; }
  StringId Name(size_t row) const { return trace.SliceName(row); }
};

struct CounterItems : Items {
  static constexpr TrackKind kKind = TrackKind::kCounter;
  size_t size() const { return trace.counters.size(); }
  int64_t Start(size_t row) const { return trace.counters[row].ts; }
  int64_t End(size_t row) const { return Start(row); }
  double ValueAt(size_t row) const { return trace.counters[row].value.AsDouble(); }
};

// Runs on a CPU, or a thread's states.
template <auto kTable>
struct StayItems : Items {
  const auto& operator[](size_t row) const { return (trace.*kTable)[row]; }
  size_t size() const { return (trace.*kTable).size(); }
  int64_t Start(size_t row) const { return (*this)[row].ts; }
  bool IsOpen(size_t row) const { return (*this)[row].dur == kOpenDuration; }
  int64_t End(size_t row) const {
    const auto& stay = (*this)[row];
    return IsOpen(row) ? std::max(stay.ts, trace.RecordedUntil(stay.thread)) : SaturatedSum(stay.ts, stay.dur);
  }
};

// Idle time and sleep are left blank. Being the longest, they would hide the work when zoomed out.
struct CpuItems : StayItems<&Trace::sched> {
  static constexpr TrackKind kKind = TrackKind::kCpu;
  uint32_t Owner(size_t row) const { return (*this)[row].cpu.index; }
  const Thread& ThreadAt(size_t row) const { return trace.threads[(*this)[row].thread.index]; }
  bool IsDrawn(size_t row) const { return (*this)[row].thread && ThreadAt(row).role != ThreadRole::kIdle; }
  StringId Name(size_t row) const { return ThreadAt(row).name; }
};

struct StateItems : StayItems<&Trace::thread_states> {
  static constexpr TrackKind kKind = TrackKind::kStates;
  uint32_t Owner(size_t row) const { return (*this)[row].thread.index; }
  std::string_view State(size_t row) const { return trace.dictionary[(*this)[row].state]; }
  bool IsDrawn(size_t row) const {
    const ThreadId thread = (*this)[row].thread;
    const std::string_view state = State(row);
    const bool is_asleep = state.size() == 1 && std::string_view("SIXxZ").find(state[0]) != std::string_view::npos;
    return thread && !is_asleep && trace.threads[thread.index].role != ThreadRole::kIdle;
  }
};

struct SampleItems : Items {
  static constexpr TrackKind kKind = TrackKind::kSamples;
  size_t size() const { return trace.samples.size(); }
  uint32_t Owner(size_t row) const { return trace.samples[row].thread.index; }
  bool IsDrawn(size_t row) const { return Start(row) != kUnknownTime; }
  int64_t Start(size_t row) const { return trace.samples[row].ts; }
  int64_t End(size_t row) const { return Start(row); }
  StringId Name(size_t row) const {
    const FrameId leaf = trace.LeafOf(trace.samples[row].callsite, false);
    return leaf ? trace.frames[leaf.index].name : trace.samples[row].event;
  }
};

struct MessageItems : Items {
  static constexpr TrackKind kKind = TrackKind::kMessages;
  size_t size() const { return trace.log.size(); }
  uint32_t Owner(size_t row) const { return trace.log[row].thread.index; }
  bool IsDrawn(size_t row) const { return Start(row) != kUnknownTime; }
  int64_t Start(size_t row) const { return trace.log[row].ts; }
  int64_t End(size_t row) const { return Start(row); }
  StringId Name(size_t row) const { return trace.log[row].text; }
};

// Of the first frame, only the end is known.
struct FrameItems : Items {
  static constexpr TrackKind kKind = TrackKind::kFrames;
  const RenderFrame& operator[](size_t row) const { return trace.graphics.frames[row]; }
  size_t size() const { return trace.graphics.frames.size(); }
  uint32_t Owner(size_t row) const { return (*this)[row].process.index; }
  bool IsDrawn(size_t row) const { return End(row) != kUnknownTime; }
  int64_t Start(size_t row) const { return std::min(KnownTime((*this)[row].start).value_or(End(row)), End(row)); }
  int64_t End(size_t row) const { return (*this)[row].end; }
};

template <class Visitor>
decltype(auto) WithItems(const Trace& trace, TrackKind kind, const Visitor& visit) {
  switch (kind) {
    case TrackKind::kCpu: return visit(CpuItems{{{trace}}});
    case TrackKind::kFrames: return visit(FrameItems{{trace}});
    case TrackKind::kStates: return visit(StateItems{{{trace}}});
    case TrackKind::kSamples: return visit(SampleItems{{trace}});
    case TrackKind::kMessages: return visit(MessageItems{{trace}});
    case TrackKind::kCounter: return visit(CounterItems{{trace}});
    default: return visit(SliceItems{{trace}});
  }
}

// What it is called on its mark.
std::string LabelOf(const Trace& trace, Item item);

inline uint64_t Distance(int64_t from, int64_t until) {
  return static_cast<uint64_t>(until) - static_cast<uint64_t>(from);
}

}  // namespace assay::view
