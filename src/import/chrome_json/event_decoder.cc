#include "import/chrome_json/event_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "import/json/simd.h"

namespace assay::chrome_json {
namespace {

// Returns 0 unless it is one letter.
char PhaseOf(const Event& event) {
  const JsonValue& phase = event[Key::kPh];
  if (phase.kind != JsonKind::kString) return 0;
  if (!phase.needs_decoding) return phase.size == 1 ? *phase.data : '\0';
  const std::string text = phase.Text();
  return text.size() == 1 ? text.front() : '\0';
}

// Empty for a phase that is modelled.
std::string_view SkippedKind(char phase) {
  switch (phase) {
    case 'X':
    case 'B':
    case 'E':
    case 'i':
    case 'I':
    case 'R':
    case 'b':
    case 'e':
    case 'n':
    case 'S':
    case 'T':
    case 'p':
    case 'F':
    case 's':
    case 't':
    case 'f':
    case 'C':
    case 'P':
    case 'M': return {};
    case 'N':
    case 'O':
    case 'D': return "object events (ph N, O, D)";
    case 'v':
    case 'V': return "memory dumps (ph v, V)";
    case 'c': return "clock syncs (ph c)";
    case '(':
    case ')': return "context events (ph '(', ')')";
    default: return "events of unknown phase";
  }
}

bool HasCategory(const Event& event, std::string_view category) {
  return fmt::format(",{},", event[Key::kCat].Text()).find(fmt::format(",{},", category)) != std::string::npos;
}

// Before "bp" existed, Chrome's flows of these categories ended in the enclosing slice.
bool FinishesInEnclosingSlice(const Event& event) {
  return event[Key::kBp].raw() == "e" || HasCategory(event, "input") || HasCategory(event, "ipc.flow");
}

bool IsGpuWork(const Event& event) {
  const std::string_view category = event[Key::kCat].raw();
  return category == "kernel" || category == "Kernel" || category == "Memcpy" || category == "Memset" ||
         category.starts_with("gpu_");
}

bool IsProfileName(std::string_view name) {
  return name == "CpuProfile" || name == "Profile" || name == "ProfileChunk";
}

std::optional<Number> CounterNumber(const JsonValue& value) {
  if (value.kind == JsonKind::kTrue || value.kind == JsonKind::kFalse) {
    return Number{Number::Kind::kSigned, value.kind == JsonKind::kTrue ? 1U : 0U};
  }
  return value.kind == JsonKind::kNumber || value.kind == JsonKind::kString ? ParseNumber(value.raw()) : std::nullopt;
}

// A short value's bytes as one word. 0 if it is longer or null, or might hold the zero bytes that fill the word.
inline uint64_t PackSpelling(const JsonValue& value) {
  return value.size - 1 < 8 && !value.needs_decoding && !value.is_null() ? LoadWord(value.data) << (64 - 8 * value.size)
                                                                         : 0;
}

}  // namespace

void Leftovers::Take(Leftovers& other) {
  std::move(other.deferred.begin(), other.deferred.end(), std::back_inserter(deferred));
  other.deferred.clear();
  kineto.insert(kineto.end(), other.kineto.begin(), other.kineto.end());
  other.kineto.clear();
  zero_kernels.Take(other.zero_kernels);
  earliest_nonzero_ts = std::min(earliest_nonzero_ts, other.earliest_nonzero_ts);
}

void EventDecoder::Start(uint64_t offset) {
  batch_.Start(offset);
  recent_threads_ = {};
  recent_operations_ = {};
}

DecodedBatch EventDecoder::Seal() { return {batch_.Seal(), std::exchange(leftovers_, {})}; }

void EventDecoder::Skip(const Event& event, std::string_view kind) {
  ledger().Skip(kind, {.records = 1, .bytes = event.text.size()});
}

template <class Describer>
[[gnu::cold, gnu::noinline]] bool EventDecoder::Reject(const Event& event, Code code, const Describer& describe) {
  ++ledger().records.rejected;
  ledger().bytes.damaged += event.text.size();
  ledger().findings.Add(code, {.offset = event.origin}, describe);
  return false;
}

void EventDecoder::Decode(const Event& event) {
  const char phase = PhaseOf(event);
  if (phase == 0 && (event[Key::kPh].kind != JsonKind::kString || event[Key::kPh].size == 0)) {
    Reject(event, Code::kBadRecord, [&] { return event.Describe() + " has no phase letter"; });
    return;
  }
  if (const std::string_view kind = SkippedKind(phase); !kind.empty()) return Skip(event, kind);

  Times times;
  if (phase != 'M' && !ReadTimes(event, phase, times)) return;
  switch (phase) {
    case 'X': AddComplete(event, times); break;
    // Begins and ends alternate at random, so one branch for both is predicted where two would not be.
    case 'B':
    case 'E': AddMark(event, ThreadSlot(event), times.ts, phase == 'B' ? Mark::kBegin : Mark::kEnd); break;
    case 'b':
    case 'e': AddMark(event, AsyncSlot(event), times.ts, phase == 'b' ? Mark::kBegin : Mark::kEnd); break;
    case 'n': AddSpan(event, AsyncSlot(event), times.ts, 0); break;
    case 'S': AddMark(event, LegacyAsyncSlot(event), times.ts, Mark::kBegin); break;
    case 'F': AddMark(event, LegacyAsyncSlot(event), times.ts, Mark::kEnd); break;
    case 'T': AddStep(event, times.ts, Mark::kStepInto); break;
    case 'p': AddStep(event, times.ts, Mark::kStepPast); break;
    case 'i':
    case 'I':
    case 'R': AddInstant(event, times); break;
    case 's':
    case 't':
    case 'f':
      if (!AddFlowPoint(event, phase, times.ts)) return;
      break;
    case 'C':
      if (AddCounters(event, times.ts)) ledger().bytes.decoded += event.text.size();
      return;
    default:  // M and P.
      NoteOddArguments(event);
      leftovers_.deferred.push_back({std::string(event.text), event.origin});
      return;
  }
  ledger().bytes.decoded += event.text.size();
  NoteOddArguments(event);
  if (batch_.wants_details()) AddDetail(event, times);
}

[[gnu::always_inline]] inline bool EventDecoder::ReadTimes(const Event& event, char phase, Times& times) {
  const ScaledDecimal ts = ParseMicroseconds(event[Key::kTs]);
  if (!ts.ok()) return Reject(event, Code::kBadTimestamp, [&] { return DescribeBadTime(event, Key::kTs); });
  times.ts = ts.value;
  if (ts.value != 0) leftovers_.earliest_nonzero_ts = std::min(leftovers_.earliest_nonzero_ts, ts.value);

  if (event.HasAny(Key::kDur)) {
    const ScaledDecimal dur = ParseMicroseconds(event[Key::kDur]);
    const bool fits = dur.value >= 0 && dur.value < kEndOfTime - std::max<int64_t>(ts.value, 0);
    if (!dur.ok() || (phase == 'X' && !fits)) {
      return Reject(event, Code::kBadDuration, [&] { return DescribeBadTime(event, Key::kDur); });
    }
    times.dur = dur.value;
  }
  return !event.HasAny(Key::kTts, Key::kTdur) ||
         (ReadThreadTime(event, Key::kTts, times.thread_ts) && ReadThreadTime(event, Key::kTdur, times.thread_dur));
}

[[gnu::always_inline]] inline bool EventDecoder::ReadThreadTime(const Event& event, Key key, int64_t& time) {
  constexpr size_t kDigitsThatAlwaysFit = 15;
  const size_t digits = event[key].whole_digits;
  if (!event.HasAny(key) || (!batch_.wants_details() && digits > 0 && digits <= kDigitsThatAlwaysFit)) return true;
  const ScaledDecimal parsed = ParseMicroseconds(event[key]);
  time = parsed.value;
  const Code code = key == Key::kTts ? Code::kBadTimestamp : Code::kBadDuration;
  return parsed.ok() || Reject(event, code, [&] { return DescribeBadTime(event, key); });
}

[[gnu::always_inline]] inline void EventDecoder::AddComplete(const Event& event, const Times& times) {
  if (times.ts == 0 && times.dur == 0 && IsGpuWork(event)) {
    leftovers_.zero_kernels.Add(Code::kLostTiming, {.offset = event.origin}, [&] { return event.Describe(); });
  }
  AddSpan(event, ThreadSlot(event), times.ts, times.dur);
  if (kineto_) kineto_->Append(event, leftovers_.kineto);
}

void EventDecoder::AddInstant(const Event& event, const Times& times) {
  const std::string_view scope = event[Key::kS].raw();
  if (scope == "g") {
    AddSpan(event, batch_.Timeline({.kind = TimelineKind::kGlobal}, {}), times.ts, 0);
  } else if (scope == "p") {
    const Identifier pid = ids_.Id(event[Key::kPid]);
    AddSpan(event, batch_.Timeline({.kind = TimelineKind::kProcess, .process = pid}, pid), times.ts, 0);
  } else {
    AddSpan(event, ThreadSlot(event), times.ts, 0);
  }
  // Older versions of Chrome put their profiles in instants.
  if (IsProfileName(event[Key::kName].raw())) leftovers_.deferred.push_back({std::string(event.text), event.origin});
}

void EventDecoder::AddSpan(const Event& event, Slot slot, int64_t ts, int64_t dur) {
  batch_.Add(slot, Span{ts, dur, ids_.Label(event[Key::kName], event[Key::kCat]), batch_.PlaceOf(event.origin)});
  ++ledger().records.imported;
  if (event.HasAny(Key::kBindId)) AddOwnFlow(event, slot, ts);
}

[[gnu::always_inline]] inline void EventDecoder::AddMark(const Event& event, Slot slot, int64_t ts, Mark::Kind kind) {
  batch_.Add(slot, Mark::Of(ts, ids_.Label(event[Key::kName], event[Key::kCat]), kind, batch_.PlaceOf(event.origin)));
  if (event.HasAny(Key::kBindId)) AddOwnFlow(event, slot, ts);
}

void EventDecoder::AddStep(const Event& event, int64_t ts, Mark::Kind kind) {
  const LabelId label = ids_.Label(Member(event[Key::kArgs], "step"), event[Key::kCat]);
  batch_.Add(LegacyAsyncSlot(event), Mark::Of(ts, label, kind, batch_.PlaceOf(event.origin)));
}

void EventDecoder::AddOwnFlow(const Event& event, Slot slot, int64_t ts) {
  using Role = FlowPoint::Role;
  const bool in = event[Key::kFlowIn].kind == JsonKind::kTrue;
  const bool out = event[Key::kFlowOut].kind == JsonKind::kTrue;
  const Identifier id = ids_.Id(event[Key::kBindId]);
  if (!id || (!in && !out)) return;
  const Role role = in && out ? Role::kStep : in ? Role::kReceive : Role::kStart;
  batch_.Add(slot, FlowPoint{ts, id, LabelId{}, batch_.PlaceOf(event.origin), role, FlowPoint::Binding::kOwnSlice});
}

bool EventDecoder::AddFlowPoint(const Event& event, char phase, int64_t ts) {
  using Role = FlowPoint::Role;
  using Binding = FlowPoint::Binding;
  auto [id, process] = IdOf(event);
  if (!id) return Reject(event, Code::kBadRecord, [&] { return event.Describe() + " has no id"; });
  if (process) {
    const std::string local = Member(event[Key::kId2], "local").Text();
    id = ids_.dictionary().Identify(fmt::format("{} in process {}", local, event[Key::kPid].Text()));
  }
  const Role role = phase == 's' ? Role::kStart : phase == 't' ? Role::kStep : Role::kFinish;
  const Binding binding =
      phase != 'f' || FinishesInEnclosingSlice(event) ? Binding::kEnclosingSlice : Binding::kNextSlice;
  const LabelId label = ids_.Label(event[Key::kName], event[Key::kCat]);
  batch_.Add(ThreadSlot(event), FlowPoint{ts, id, label, batch_.PlaceOf(event.origin), role, binding});
  ++ledger().records.imported;
  return true;
}

bool EventDecoder::AddCounters(const Event& event, int64_t ts) {
  const JsonValue& args = event[Key::kArgs];
  const Identifier pid = ids_.Id(event[Key::kPid]);
  const Identifier id = IdOf(event).id;
  size_t good = 0;
  std::string bad;
  if (args.kind == JsonKind::kObject) {
    JsonScanner scanner(args.raw());
    scanner.ReadItems([&] {
      JsonValue key;
      JsonValue value;
      if (!scanner.ReadKey(key) || !scanner.ReadValue(value)) return false;
      if (const std::optional<Number> number = CounterNumber(value)) {
        const LabelId label = ids_.Label(event[Key::kName], key);
        batch_.Add(batch_.Timeline({.kind = TimelineKind::kCounter, .label = label, .process = pid, .id = id}, pid),
                   CounterPoint{ts, *number});
        ++good;
      } else if (bad.empty()) {
        bad = fmt::format("{} has {} for {}", event.Describe(), Excerpt(value.raw()), Excerpt(key.raw()));
      }
      return true;
    });
  }
  NoteOddArguments(event);

  if (good == 0 && bad.empty()) {
    Skip(event, "counter events without values");
    return false;
  }
  if (good == 0) return Reject(event, Code::kBadCounterValue, [&] { return bad; });
  if (!bad.empty()) ledger().findings.Add(Code::kBadCounterValue, {event.origin, ts}, [&] { return bad; });
  ++ledger().records.imported;
  return true;
}

inline void EventDecoder::NoteOddArguments(const Event& event) {
  if (event[Key::kArgs].kind == JsonKind::kObject || event[Key::kArgs].is_null()) return;
  ledger().findings.Add(Code::kOddArguments, {.offset = event.origin}, [&] { return event.Describe(); });
}

void EventDecoder::AddDetail(const Event& event, const Times& times) {
  const JsonValue& args = event[Key::kArgs];
  std::string_view encoded = args.is_null() || IsEmptyObject(args) ? "" : args.raw();
  if (args.kind == JsonKind::kString) encoded = {args.data - 1, args.size + size_t{2}};
  if (encoded.empty() && !event.HasAny(Key::kTts, Key::kTdur)) return;
  batch_.Add(RecordDetail{event.origin, encoded, times.thread_ts, times.thread_dur});
}

[[gnu::always_inline]] inline EventDecoder::Slot EventDecoder::ThreadSlot(const Event& event) {
  const uint64_t pid = PackSpelling(event[Key::kPid]);
  const uint64_t tid = PackSpelling(event[Key::kTid]);
  if (pid == 0 || tid == 0) return FindThreadSlot(event);
  RecentThread& recent = recent_threads_[HashBits(pid >> 29 ^ tid >> 8, kRecentThreadBits)];
  if (recent.pid != pid || recent.tid != tid) recent = {pid, tid, FindThreadSlot(event)};
  return recent.slot;
}

EventDecoder::Slot EventDecoder::FindThreadSlot(const Event& event) {
  const Identifier pid = ids_.Id(event[Key::kPid]);
  return batch_.Timeline({.kind = TimelineKind::kThread, .process = pid, .id = ids_.Id(event[Key::kTid])}, pid);
}

// Nearly half of a browser's events have an "id2", and most repeat one of the last few.
EventDecoder::Slot EventDecoder::AsyncSlot(const Event& event) {
  const LabelId group = ids_.Label(event[Key::kScope], event[Key::kCat]);
  const std::string_view id = event[Key::kId2].raw();
  const uint64_t pid = PackSpelling(event[Key::kPid]);
  if (id.size() < 8 || id.size() > kLiteralBytes || pid == 0 || event.HasAny(Key::kId))
    return FindAsyncSlot(event, group);
  RecentOperation& recent = recent_operations_[HashBits(LoadWord(id.end() - 8) + group.index, kRecentOperationBits)];
  const bool is_known = recent.id.size() == id.size() && recent.pid == pid && recent.group == group &&
                        HaveSameStart(recent.id.data(), id.data(), id.size());
  if (!is_known) recent = {id, pid, group, FindAsyncSlot(event, group)};
  return recent.slot;
}

EventDecoder::Slot EventDecoder::FindAsyncSlot(const Event& event, LabelId group) {
  const auto [id, process] = IdOf(event);
  return batch_.Timeline({.kind = TimelineKind::kAsync, .label = group, .process = process, .id = id},
                         ids_.Id(event[Key::kPid]));
}

// The old events are matched by name, whatever their category.
EventDecoder::Slot EventDecoder::LegacyAsyncSlot(const Event& event) {
  const auto [id, process] = IdOf(event);
  const LabelId group = ids_.Label(event[Key::kName], {});
  return batch_.Timeline({.kind = TimelineKind::kAsync, .space = 1, .label = group, .process = process, .id = id},
                         ids_.Id(event[Key::kPid]));
}

[[gnu::always_inline]] inline EventDecoder::ScopedId EventDecoder::IdOf(const Event& event) {
  ScopedId scoped = event.HasAny(Key::kId2) ? ReadId2(event) : ScopedId{.id = ids_.Id(event[Key::kId])};
  if (!scoped.id) scoped.process = ids_.Id(event[Key::kPid]);  // Nothing says that other processes mean the same.
  return scoped;
}

EventDecoder::ScopedId EventDecoder::ReadId2(const Event& event) {
  // Browsers write exactly this form, which is spared the scanner.
  constexpr std::string_view kLocal = R"({"local":")";
  if (std::string_view text = event[Key::kId2].raw(); text.starts_with(kLocal) && text.ends_with("\"}")) {
    text = text.substr(kLocal.size(), text.size() - kLocal.size() - 2);
    if (PortableSimd::SkipPlainText(text.data()) == text.end()) {
      return {ids_.Id({text.data(), static_cast<uint32_t>(text.size()), JsonKind::kString}), ids_.Id(event[Key::kPid])};
    }
  }
  ScopedId scoped = {.id = ids_.Id(event[Key::kId])};
  ForEachMember(event[Key::kId2], [&](std::string_view key, const JsonValue& value) {
    if (key == "local") scoped = {ids_.Id(value), ids_.Id(event[Key::kPid])};
    if (key == "global") scoped = {.id = ids_.Id(value)};
  });
  return scoped;
}

}  // namespace assay::chrome_json
