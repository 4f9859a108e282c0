#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <utility>

#include "base/run_sort.h"
#include "base/text.h"
#include "base/units.h"
#include "import/ftrace/marks.h"
#include "import/ftrace/recording.h"
#include "import/ftrace/tasks.h"
#include "import/text/lines.h"
#include "model/builders/sched_builder.h"

namespace assay::ftrace {
namespace {

// Keeps these timelines apart from those of the trace that the events are part of.
constexpr uint8_t kAtraceSpace = 200;
constexpr uint8_t kCpuSpace = 201;

// Only kernels before 4.14 set the higher bits, or mark a sleep as killable.
bool IsOldState(int64_t state) { return state >= 0x200 || (state > 0x80 && state < 0x100); }

std::string StateLetters(int64_t state, bool is_old) {
  if (state == 0) return "R";
  if (state == 0x80 || (state & 0x4ff) == 0x402) return "I";
  if ((state & 0xff) == 0) return "R+";  // Preemption is the bit above all others, which has moved.
  const std::string_view letters = is_old ? "SDTtXZxK" : "SDTtXZPK";
  std::string text;
  for (size_t bit = 0; bit < letters.size(); ++bit) {
    if ((state >> bit & 1) != 0) text += letters[bit];
  }
  return text;
}

class Player {
 public:
  Player(Recording& recording, TraceBuilder& builder)
      : recording_(recording),
        builder_(builder),
        trace_(builder.trace()),
        tasks_(recording, builder),
        sched_(trace_),
        batch_(builder.batch_storage()) {}

  void Play() && {
    const auto& events = recording_.events;
    const auto is_switch = [](const Event& event) { return event.kind == Event::Kind::kSwitch; };
    has_switches_ = std::ranges::any_of(events, is_switch);
    has_old_states_ = recording_.is_before_linux_4_14 == true || std::ranges::any_of(events, [&](const Event& each) {
                        return is_switch(each) && IsOldState(each.value);
                      });
    // Perfetto's queries know the idle task as the first.
    if (has_switches_) builder_.ThreadFor({0}, {0});
    trace_.ftrace_events.reserve(events.size());
    for (const Event& event : events) Apply(event);
    Flush();
    tasks_.Finish();
    RunSort<LogMessage>(trace_.log, [](const LogMessage& a, const LogMessage& b) { return a.ts < b.ts; });
    if (!has_switches_) return;
    if (const SchedBuilder::Unpaired unpaired = std::move(sched_).Finish(); unpaired.runs > 0) {
      trace_.ledger.findings.Add(Code::kUnpairedSwitches, {}, [&] {
        return fmt::format("{}, within {}", Counted(unpaired.runs, "run"), trace_.FormatTime(unpaired.time));
      });
    }
  }

 private:
  void Apply(const Event& event) {
    using enum Event::Kind;
    tasks_.Advance(event);
    if (event.kind == kGap) return AddLoss(event);
    latest_by_cpu_[event.cpu] = event.ts;
    trace_.bounds.Include({event.ts, event.ts});
    const ThreadId thread = tasks_.ThreadOf(event.tid);
    const Event::Texts texts = event.texts != nullptr ? *event.texts : Event::Texts{};
    trace_.ftrace_events.push_back({event.ts, event.cpu, thread, event.name,
                                    texts.arguments.empty() ? ArgSetId{} : builder_.KeepArguments(texts.arguments)});
    switch (event.kind) {
      case kSwitch: return Switch(event, thread);
      case kWake:
        // Without switches, nothing would ever end the wait for a CPU.
        if (has_switches_ && event.other > 0)
          sched_.Wake(event.ts, tasks_.ThreadOf(event.other), thread, event.is_in_interrupt);
        return;
      case kMark: return AddMark(event, thread, texts.mark);
      case kFrequency: return AddCpuCounter(event, "cpufreq", "kHz");
      case kIdle: return AddCpuCounter(event, "cpuidle", "");
      case kNewThread:
      case kNewProcess:
      case kExit: return SetLifetime(event);
      default: return;
    }
  }

  void Switch(const Event& event, ThreadId previous) {
    if (previous) {
      StringId& state = event.state ? states_[-1] = event.state : states_[event.value & 0xffff];
      if (!state) state = trace_.dictionary.Intern(StateLetters(event.value & 0xffff, has_old_states_));
      sched_.SwitchOut({event.ts, event.cpu, previous, event.tid == 0}, state);
    }
    if (const ThreadId next = tasks_.ThreadOf(event.other)) {
      sched_.SwitchIn({event.ts, event.cpu, next, event.other == 0},
                      event.priority == kUnknown ? std::nullopt : std::optional(event.priority));
    }
  }

  void SetLifetime(const Event& event) {
    const ThreadId id = tasks_.ThreadOf(event.other);
    if (!id) return;
    Thread& thread = trace_.threads[id.index];
    Process& process = trace_.processes[thread.process.index];
    const bool ends = event.kind == Event::Kind::kExit;
    (ends ? thread.end : thread.start) = event.ts;
    if (process.pid == thread.tid) (ends ? process.end : process.start) = event.ts;
  }

  void AddLoss(const Event& event) {
    sched_.Gap(event.cpu);
    const auto latest = latest_by_cpu_.find(event.cpu);
    const Loss& loss = trace_.ledger.losses.emplace_back(
        Loss{.from = latest == latest_by_cpu_.end() ? std::nullopt : std::optional(latest->second),
             .until = event.ts,
             .cpu = event.cpu,
             .reason = "the kernel's trace buffer was full",
             .records = event.value > 0 ? std::optional<uint64_t>(event.value) : std::nullopt});
    trace_.ledger.findings.Add(Code::kProducerLoss, {event.origin, loss.from.value_or(event.ts)},
                               [&] { return fmt::format("{} on CPU {}", loss.reason, event.cpu.index); });
  }

  void AddCpuCounter(const Event& event, std::string_view name, std::string_view unit) {
    const StringId text = trace_.dictionary.Intern(name);
    const auto cpu = static_cast<uint32_t>(event.other);
    const TimelineKey key = {TimelineKind::kCounter, kCpuSpace, trace_.dictionary.Intern(Label{text}), {}, {cpu}};
    Timeline& timeline = builder_.TimelineAt(key, kNoOwner);
    timeline.name = text;
    timeline.cpu = {cpu};
    if (!unit.empty()) timeline.unit = trace_.dictionary.Intern(unit);
    batch_.Add(batch_.Timeline(key, kNoOwner),
               CounterPoint{event.ts, {Number::Kind::kSigned, static_cast<uint64_t>(event.value)}});
  }

  void AddMark(const Event& event, ThreadId thread, std::string_view text) {
    using enum AtraceMark::Kind;
    const auto intern = [&](std::string_view part) {
      return part.empty() ? StringId{} : InternLoosely(part, {event.origin, event.ts}, trace_);
    };
    const std::optional<AtraceMark> mark = ParseMark(text);
    if (!mark || !thread) return trace_.log.push_back({event.ts, thread, intern("trace_marker"), intern(text)});

    const uint32_t place = PlaceOf(event.origin);
    const LabelId label = trace_.dictionary.Intern(Label{intern(mark->name)});
    const Identifier pid = trace_.dictionary.Identify(mark->pid.value_or(0));
    TimelineKey key = {TimelineKind::kAsync, kAtraceSpace, label, pid, {mark->value.bits}};
    if (mark->kind == kCounter) {
      key = {.kind = TimelineKind::kCounter, .space = kAtraceSpace, .label = label, .process = pid};
      return batch_.Add(batch_.Timeline(key, pid), CounterPoint{event.ts, mark->value});
    }
    if (mark->kind <= kInstant) {
      const Thread& entry = trace_.threads[thread.index];
      key = {.kind = TimelineKind::kThread, .process = trace_.processes[entry.process.index].pid, .id = entry.tid};
    } else if (const StringId track = intern(mark->track)) {
      key.label = trace_.dictionary.Intern(Label{.category = track});
      builder_.TimelineAt(key, pid).name = track;
    }
    const EventBatch::Slot slot = batch_.Timeline(key, key.process);
    if (mark->kind == kInstant || mark->kind == kAsyncInstant) return batch_.Add(slot, Span{event.ts, 0, label, place});
    const bool begins = mark->kind == kBegin || mark->kind == kAsyncBegin;
    batch_.Add(slot, Mark::Of(event.ts, label, begins ? Mark::kBegin : Mark::kEnd, place));
  }

  // In order of time, events lie anywhere in the file, and a batch reaches only 4 GiB.
  uint32_t PlaceOf(uint64_t origin) {
    if (origin < batch_offset_ || origin - batch_offset_ > UINT32_MAX) {
      Flush();
      batch_offset_ = origin - std::min<uint64_t>(origin, INT32_MAX);
      batch_.Start(batch_offset_);
    }
    return batch_.PlaceOf(origin);
  }

  void Flush() {
    SealedBatch sealed = batch_.Seal();
    for (SealedBatch::Entry& entry : sealed.entries) entry.run.are_marks_records = false;
    builder_.Append(std::move(sealed));
  }

  const Recording& recording_;
  TraceBuilder& builder_;
  Trace& trace_;
  Tasks tasks_;
  SchedBuilder sched_;
  EventBatch batch_;
  uint64_t batch_offset_ = 0;
  bool has_switches_ = false;
  bool has_old_states_ = false;
  absl::flat_hash_map<int64_t, StringId> states_;
  absl::flat_hash_map<CpuId, int64_t> latest_by_cpu_;
};

}  // namespace

const Event::Texts* KeepTexts(std::string_view mark, std::string_view arguments, Arena& arena) {
  if (mark.empty() && arguments.empty()) return nullptr;
  return &(arena.Allocate<Event::Texts>(1)[0] = {arena.Copy(mark), arena.Copy(arguments)});
}

void DateGaps(std::span<Event> events) {
  TimeBounds all;
  bool has_gaps = false;
  for (const Event& event : events) {
    has_gaps |= event.kind == Event::Kind::kGap;
    if (event.kind != Event::Kind::kGap) all.Include({event.ts, event.ts});
  }
  if (!has_gaps) return;
  // The earliest rather than the first, because a bundle lists its events by kind.
  absl::flat_hash_map<CpuId, int64_t> earliest;
  for (size_t index = events.size(); index-- > 0;) {
    Event& event = events[index];
    int64_t& next = earliest.try_emplace(event.cpu, all.empty() ? 0 : all.end).first->second;
    if (event.kind == Event::Kind::kGap) event.ts = next;
    next = std::min(next, event.ts);
  }
}

void Replay(Recording recording, TraceBuilder& builder) {
  RunSort<Event>(recording.events, [](const Event& a, const Event& b) { return a.ts < b.ts; });
  Player(recording, builder).Play();
}

}  // namespace assay::ftrace
