#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "import/perfetto/names.h"
#include "import/perfetto/payloads.h"

namespace assay::perfetto {
namespace {

using ftrace::Event;

// An event's fields by number, from 1, for the kinds that Assay makes more of.
struct FtraceLayout {
  uint32_t field;
  Event::Kind kind;
  std::array<std::string_view, 7> names;
};

constexpr auto kFtraceLayouts = std::to_array<FtraceLayout>({
    {ftrace_event::kSchedSwitch,
     Event::Kind::kSwitch,
     {"prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm", "next_pid", "next_prio"}},
    {ftrace_event::kSchedWaking, Event::Kind::kWake, {"comm", "pid", "prio", "success", "target_cpu"}},
    {ftrace_event::kSchedWakeup, Event::Kind::kWake, {"comm", "pid", "prio", "success", "target_cpu"}},
    {ftrace_event::kSchedWakeupNew, Event::Kind::kWake, {"comm", "pid", "prio", "success", "target_cpu"}},
    {ftrace_event::kPrint, Event::Kind::kMark, {"ip", "buf"}},
    {ftrace_event::kCpuFrequency, Event::Kind::kFrequency, {"state", "cpu_id"}},
    {ftrace_event::kCpuIdle, Event::Kind::kIdle, {"state", "cpu_id"}},
    {ftrace_event::kTaskNewtask, Event::Kind::kNewProcess, {"pid", "comm", "clone_flags", "oom_score_adj"}},
    {ftrace_event::kTaskRename, Event::Kind::kRename, {"pid", "oldcomm", "newcomm", "oom_score_adj"}},
    {ftrace_event::kSchedProcessExit, Event::Kind::kExit, {"comm", "pid", "tgid", "prio"}},
    {ftrace_event::kSchedProcessFork, Event::Kind::kOther, {"parent_comm", "parent_pid", "child_comm", "child_pid"}},
    {ftrace_event::kSchedProcessFree, Event::Kind::kOther, {"comm", "pid", "prio"}},
});

bool IsInInterrupt(uint64_t common_flags) {
  constexpr uint64_t kHardOrSoftIrq = 0x08 | 0x10;
  return (common_flags & kHardOrSoftIrq) != 0;
}

class FtraceBundleReader {
 public:
  explicit FtraceBundleReader(Context& context)
      : context_(context), yield_(context.sequence->yield), events_(yield_.ftrace_events) {}

  Fate Read() {
    using namespace ftrace_event_bundle;
    const std::string_view bundle = context_.packet->payload();
    std::array<proto::Field, kError + 1> fields{};
    ForEachField(bundle, [&](const proto::Field& field) {
      if (field.number < fields.size()) fields.at(field.number) = field;
    });
    cpu_ = {fields[kCpu].u32()};
    if (!cpu_) return context_.Reject(Code::kBadRecord, "an ftrace bundle has no valid CPU");
    SetClock(fields[kFtraceClock].value, fields[kFtraceTimestamp], fields[kBootTimestamp]);
    if (fields[kLostEvents].value != 0)
      events_.push_back({.origin = context_.origin(), .cpu = cpu_, .kind = Event::Kind::kGap});

    ForEachField(bundle, [&](const proto::Field& field) {
      const size_t before = events_.size();
      try {
        if (field.number == kEvent) ReadEvent(field);
        if (field.number == kCompactSched) ReadCompact(field);
      } catch (const proto::Malformed&) {
        events_.resize(before);
        context_.batch.ledger().findings.Add(Code::kMalformed, {context_.OriginOf(field.start)},
                                             [] { return "ftrace events within a bundle"; });
      }
    });
    if (fields[kError].number != 0)
      context_.AddLoss({.cpu = cpu_, .reason = "the recorder could not parse a page of the kernel's trace buffer"});
    return Fate::kImported;
  }

 private:
  void SetClock(uint64_t ftrace_clock, const Field& own_time, const Field& boot_time) {
    constexpr uint64_t kGlobal = 2;
    constexpr uint64_t kMonotonicRaw = 4;
    if (own_time.number != 0 && boot_time.number != 0) {
      const uint64_t offset = boot_time.value - own_time.value;
      // Only the bundles of CPU 0 have the readings, and others may come first.
      if (!std::exchange(yield_.ftrace_offset, offset)) {
        for (Event& event : events_) event.ts = SaturatedSum(event.ts, static_cast<int64_t>(offset));
      }
    }
    if (yield_.ftrace_offset) {
      yield_.ftrace_clock = clock::kBoottime;
    } else if (ftrace_clock != 0) {
      yield_.ftrace_clock = ftrace_clock == kGlobal         ? clock::kMonotonic
                            : ftrace_clock == kMonotonicRaw ? clock::kMonotonicRaw
                                                            : kPrivateClock;
    }
  }

  Event& Start(uint64_t ts, const char* start) {
    context_.arguments.Clear();
    return events_.emplace_back(
        Event{.ts = SaturatedSum(static_cast<int64_t>(ts + yield_.ftrace_offset.value_or(0)), 0),
              .origin = context_.OriginOf(start),
              .cpu = cpu_});
  }

  void SetKind(uint32_t field, Event& event) {
    StringId& name = yield_.ftrace_names[field];
    if (!name) name = context_.Intern(FtraceEventName(field));
    event.name = name;
    const auto* const found = std::ranges::find(kFtraceLayouts, field, &FtraceLayout::field);
    layout_ = found == kFtraceLayouts.end() ? nullptr : found;
    if (layout_ != nullptr) event.kind = layout_->kind;
    mark_ = {};
  }

  void Finish(Event& event) {
    if (event.kind == Event::Kind::kRename && event.other == ftrace::kUnknown) event.other = event.tid;
    // A number that is 0 may be left out.
    if (event.kind != Event::Kind::kOther && event.kind != Event::Kind::kMark && event.other == ftrace::kUnknown)
      event.other = 0;
    event.texts = ftrace::KeepTexts(mark_, context_.arguments.encoded(), context_.texts);
  }

  void ReadEvent(const Field& entry) {
    Field payload;
    std::array<Field, ftrace_event::kCommonFlags + 1> common{};
    ForEachField(entry.bytes, [&](const Field& field) {
      if (field.has_bytes()) {
        payload = field;
      } else if (field.number < common.size()) {
        common.at(field.number) = field;
      }
    });
    if (payload.number == 0 || common[ftrace_event::kTimestamp].number == 0) throw protozero::invalid_tag_exception();
    Event& event = Start(common[ftrace_event::kTimestamp].value, entry.start);
    if (common[ftrace_event::kPid].number != 0) event.tid = common[ftrace_event::kPid].i32();
    event.is_in_interrupt = IsInInterrupt(common[ftrace_event::kCommonFlags].value);
    SetKind(payload.number, event);
    ForEachField(payload.bytes, [&](const Field& field) {
      payload.number == ftrace_event::kGeneric ? ReadGenericField(field, event) : ReadField(field, event);
    });
    Finish(event);
  }

  void ReadField(Field field, Event& event) {
    const std::string_view name =
        layout_ != nullptr && field.number <= layout_->names.size() ? layout_->names.at(field.number - 1) : "";
    if (name == "buf")
      mark_ = field.bytes = field.bytes.substr(0, field.bytes.find_last_not_of(std::string_view("\r\n\0", 3)) + 1);
    if (name == "pid" || name == "next_pid" || name == "cpu_id") event.other = field.i32();
    if (name == "comm" || name == "next_comm" || name == "newcomm") event.other_comm = context_.Intern(field.bytes);
    if (name == "prio" || name == "next_prio") event.priority = field.i32();
    if (name == "prev_comm") event.comm = context_.Intern(field.bytes);
    if (name == "prev_pid") event.tid = field.i32();
    if (name == "prev_state" || name == "state" || name == "tgid") event.value = field.i64();
    if (name == "clone_flags") event.kind = ftrace::KindOfNewTask(field.value);
    if (event.kind == Event::Kind::kOther) event.other = ftrace::kUnknown;
    if (context_.wants_details())
      AddArgument(name.empty() ? fmt::format("field_{}", field.number) : std::string(name), field);
  }

  // A GenericFtraceEvent has its name in field 1, and in field 2 each of its own, with a name and a value.
  void ReadGenericField(const Field& field, Event& event) {
    if (field.number == 1) event.name = context_.Intern(field.bytes);
    if (field.number != 2) return;
    const std::string name(FindField(field.bytes, 1).bytes);
    ForEachField(field.bytes, [&](const Field& value) {
      if (value.number != 1 && context_.wants_details()) AddArgument(name, value);
    });
  }

  void AddArgument(const std::string& name, const Field& field) {
    field.has_bytes() ? context_.arguments.AddText(name, field.bytes)
                      : context_.arguments.AddInteger(name, field.i64());
  }

  void ReadCompact(const Field& compact) {
    using namespace compact_sched;
    std::vector<std::string_view> comms;
    std::array<std::vector<uint64_t>, kWakingCommonFlags + 1> columns;
    ForEachField(compact.bytes, [&](const proto::Field& field) {
      if (field.number == kInternTable) {
        comms.push_back(field.bytes);
      } else if (field.number < columns.size()) {
        ForEachNumber(field, [&](uint64_t value) { columns.at(field.number).push_back(value); });
      }
    });
    // Each pair is a column, and the field of the full event that it stands for.
    const auto read_rows = [&](uint32_t kind, uint32_t times, uint32_t comm_column,
                               std::initializer_list<std::pair<uint32_t, uint32_t>> sources) {
      uint64_t ts = 0;
      for (size_t row = 0; row < columns.at(times).size(); ++row) {
        Event& event = Start(ts += columns.at(times)[row], compact.start);
        SetKind(kind, event);
        for (const auto& [column, number] : sources) {
          const std::vector<uint64_t>& values = columns.at(column);
          if (values.size() != columns.at(times).size() || (column == comm_column && values[row] >= comms.size()))
            throw protozero::invalid_length_exception();
          ReadField(column == comm_column
                        ? proto::Field{number, proto::WireType::length_delimited, 0, comms[values[row]]}
                        : proto::Field{.number = number, .value = values[row]},
                    event);
        }
        if (times == kWakingTimestamp && row < columns[kWakingCommonFlags].size())
          event.is_in_interrupt = IsInInterrupt(columns[kWakingCommonFlags][row]);
        Finish(event);
      }
    };
    read_rows(ftrace_event::kSchedWaking, kWakingTimestamp, kWakingCommIndex,
              {{kWakingCommIndex, sched_waking::kComm},
               {kWakingPid, sched_waking::kPid},
               {kWakingPrio, sched_waking::kPrio},
               {kWakingTargetCpu, sched_waking::kTargetCpu}});
    read_rows(ftrace_event::kSchedSwitch, kSwitchTimestamp, kSwitchNextCommIndex,
              {{kSwitchPrevState, sched_switch::kPrevState},
               {kSwitchNextCommIndex, sched_switch::kNextComm},
               {kSwitchNextPid, sched_switch::kNextPid},
               {kSwitchNextPrio, sched_switch::kNextPrio}});
  }

  Context& context_;
  Sequence::Yield& yield_;
  LargeVector<Event>& events_;
  CpuId cpu_;
  const FtraceLayout* layout_ = nullptr;
  std::string_view mark_;
};

}  // namespace

Fate AddFtraceBundle(Context& context) { return FtraceBundleReader(context).Read(); }

}  // namespace assay::perfetto
