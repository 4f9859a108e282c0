#include "import/tracerecorder/replay.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "assay/error.h"
#include "assay/report.h"
#include "base/text.h"

namespace assay::recorder {
namespace {

using Intent = Scheduler::Intent;

constexpr int64_t kSecond = 1'000'000'000;
constexpr uint64_t kHighestFrequency = uint64_t{1} << 40;
// Odd, and so no object's.
constexpr uint64_t kSystemHeapAddress = 1;

// Arguments are encoded as a letter and 8 bytes each. A state comes last, as its name.
void DecodeArguments(std::string_view encoded, ArgSink& sink) {
  for (ByteReader reader(encoded, std::endian::native); !reader.rest().empty();) {
    const auto letter = static_cast<char>(reader.U8());
    const Parameter parameter = ParameterOf(letter);
    if (letter == 's') return sink.AddText(parameter.name, reader.rest());
    const uint64_t bits = reader.U64();
    sink.AddNumber(parameter.name,
                   parameter.is_signed ? Number{Number::Kind::kSigned, bits} : Number::OfUnsigned(bits));
  }
}

std::optional<uint64_t> AddressIn(const Event& event, const EventType& type) {
  const int64_t address = event.words.Value(type.address_at, false);
  return address == kUnknownValue ? std::nullopt : std::optional<uint64_t>(address);
}

[[gnu::always_inline]] inline int64_t ValueOf(const Event& event, const EventType& type) {
  const int64_t value = event.words.Value(type.value_at, type.is_value_signed);
  const bool is_amount = !type.is_value_signed && type.value_letter != 's' && type.value_letter != 'i';
  return is_amount ? AsAmount(value) : value;
}

// Waiting for a lock, for room or for memory is a part of a job. Any other wait is for the next job.
Intent IntentOf(const EventType& type) {
  const bool is_midway = type.kind == ObjectKind::kMutex || type.kind == ObjectKind::kSlab ||
                         type.action == Action::kSend || type.action == Action::kSendFirst;
  return is_midway ? Intent::kPause : Intent::kWait;
}

}  // namespace

Replay::Replay(TraceBuilder& builder, const LoadOptions& options, const Target& target)
    : builder_(builder),
      trace_(builder.trace()),
      kernel_(trace_.kernel),
      platform_(target.platform),
      keeps_everything_(options.purpose != Purpose::kSched),
      objects_(builder, target.platform.name),
      scheduler_(trace_, target.cores, continuity_, keeps_everything_),
      contexts_(target.cores) {
  const uint64_t frequency = options.frequency_hz.value_or(target.frequency);
  trace_.is_in_ticks = frequency == 0 || frequency > kHighestFrequency;
  if (!trace_.is_in_ticks) {
    const int64_t common = std::gcd(kSecond, static_cast<int64_t>(frequency));
    numerator_ = kSecond / common;
    denominator_ = static_cast<int64_t>(frequency) / common;
    trace_.metadata.push_back({.name = "frequency_hz", .integer = frequency});
  }
  if (target.frequency != 0 && target.frequency != frequency) {
    trace_.ledger.findings.Add(Code::kClockMismatch, {}, [&] {
      return fmt::format("the trace says {} Hz, and --frequency {} Hz was used", target.frequency, frequency);
    });
  }

  trace_.source.producer = platform_.name;
  kernel_.larger_is_urgent = platform_.larger_is_urgent;
  kernel_.stack_unit = platform_.stack_unit;
  for (const EventType& type : platform_.types) kernel_.types.push_back({std::string(type.verb), type.action});
  builder_.SetArgDecoder(DecodeArguments);
  // Pages that stay untouched cost nothing, where growing would copy every row.
  kernel_.events.reserve(target.events);
  trace_.sched.reserve(target.events);
  trace_.instances.reserve(target.events);
  if (keeps_everything_) trace_.thread_states.reserve(2 * target.events);
}

int64_t Replay::WideNanoseconds(int64_t ticks) const {
  const Int128 ns = Int128{ticks} * numerator_ / denominator_;
  if (ns >= kEndOfTime) throw Error("the trace's times pass 292 years, the limit; is its frequency right?");
  return static_cast<int64_t>(ns);
}

[[gnu::always_inline]] inline void Replay::Advance(int64_t ticks) {
  now_ = Nanoseconds(ticks);
  scheduler_.SetTime(now_);
  trace_.bounds.Include({now_, now_});
}

ObjectId Replay::SystemHeap() {
  if (!system_heap_) system_heap_ = objects_.Declare({kSystemHeapAddress, "heap", ObjectKind::kHeap});
  return system_heap_;
}

void Replay::KeepDetails(const Event& event) {
  encoded_.clear();
  const std::string_view letters = platform_.types[event.type].words;
  for (size_t index = 0; index < letters.size(); ++index) {
    const Parameter parameter = ParameterOf(letters[index]);
    const int64_t value = event.words.Value(index, parameter.is_signed);
    if (parameter.name.empty() || value == kUnknownValue) continue;
    encoded_ += absl::ascii_tolower(letters[index]);
    if (encoded_.back() == 's') {
      encoded_ += trace_.dictionary[objects_.TextAt(value)];
    } else {
      encoded_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    }
  }
  kernel_.arguments.push_back(encoded_.empty() ? ArgSetId{} : builder_.KeepArguments(encoded_));
  kernel_.byte_offsets.push_back(event.offset);
}

[[gnu::always_inline]] inline KernelEvent& Replay::Record(const Event& event, ThreadId thread, ObjectId object) {
  if (trace_.has_details) KeepDetails(event);
  const EventType& type = platform_.types[event.type];
  return kernel_.events.emplace_back(now_, ValueOf(event, type), thread, object, KernelEventId{}, event.type,
                                     event.core, event.has_failed ? Outcome::kFailed : type.outcome);
}

void Replay::Reject(const Event& event, std::string_view reason) {
  const EventType& type = platform_.types[event.type];
  Advance(event.ticks);
  trace_.ledger.findings.Add(Code::kBadRecord, {event.offset, now_},
                             [&] { return fmt::format("a \"{}\" event {}", type.verb, reason); });
  if (type.action >= Action::kSwitch && type.action <= Action::kInterruptResumes)
    Lose(event.ticks, event.ticks, event.core);
}

bool Replay::Apply(const Event& event) {
  const EventType& type = platform_.types[event.type];
  const bool has_object = type.object_at != EventType::kNoWord;
  const uint64_t address = type.object_at < event.words.count ? event.words[type.object_at] : 0;
  if (has_object && address == 0) {
    Reject(event, "names no object");
    return false;
  }
  Advance(event.ticks);
  if (type.action < Action::kOther) {
    ApplyScheduling(event, type, address);
  } else {
    ApplyCall(event, type, address);
  }
  Context& context = contexts_[event.core];
  context.named = type.action == Action::kName ? address : 0;
  if (type.action != Action::kReady)
    context.is_in_untraced_interrupt = type.is_from_interrupt && !scheduler_.IsInInterrupt(event.core);
  return true;
}

void Replay::ApplyScheduling(const Event& event, const EventType& type, uint64_t address) {
  const uint8_t core = event.core;
  ObjectId object;
  if (type.action == Action::kName) {
    object = objects_.Name(address, event.words.Text(1));
  } else if (type.action == Action::kRecordingStarts) {
    for (uint8_t each = 0; each < std::min<size_t>(contexts_.size(), event.words.count); ++each) {
      if (event.words[each] == 0) continue;
      scheduler_.Switch(each, objects_.ThreadOf(objects_.Use(event.words[each], ObjectKind::kTask), each),
                        Action::kSwitch);
    }
  } else if (type.action != Action::kTick) {
    object = objects_.Use(address, type.kind);
    const ThreadId thread = objects_.ThreadOf(object, core);
    if (type.action == Action::kReady) {
      scheduler_.Ready(thread, contexts_[core].is_in_untraced_interrupt ? ThreadId{} : scheduler_.Running(core));
    } else if (type.action == Action::kInterruptBegins) {
      scheduler_.BeginInterrupt(core, thread);
    } else if (type.action == Action::kInterruptResumes) {
      scheduler_.ResumeInterrupt(core, thread);
    } else {
      scheduler_.ObservePriority(thread, AsPriority(ValueOf(event, type)));
      scheduler_.Switch(core, thread, type.action);
    }
  }
  if (keeps_everything_) Record(event, scheduler_.Running(core), object);
}

void Replay::ApplyCall(const Event& event, const EventType& type, uint64_t address) {
  const ObjectId object = type.action == Action::kCreate
                              ? objects_.Create(address, type.kind, contexts_[event.core].named == address)
                          : address != 0                   ? objects_.Use(address, type.kind)
                          : type.kind == ObjectKind::kHeap ? SystemHeap()
                                                           : ObjectId{};
  KernelEvent& row = Record(event, scheduler_.Running(event.core), object);
  const bool is_by_task = !type.is_from_interrupt && !scheduler_.IsInInterrupt(event.core);
  const ThreadId caller = is_by_task ? row.thread : ThreadId{};
  if (caller) ApplyWaiting(row, type, caller);
  ApplyEffect(event, type, row, caller);
  if (type.action == Action::kDelete) objects_.Delete(address);
}

void Replay::ApplyWaiting(KernelEvent& row, const EventType& type, ThreadId caller) {
  const bool ends_instance = scheduler_.TakeEndAtCall(caller);
  if (row.outcome == Outcome::kBlocks) {
    scheduler_.Intend(caller, ends_instance ? Intent::kWait : IntentOf(type));
    waits_.Block(row);
  } else if (type.action == Action::kDelay) {
    scheduler_.Intend(caller, Intent::kDelay);
  } else if (type.action == Action::kDelayEnds) {
    scheduler_.Proceed(caller, false);
  } else {
    if (type.action >= Action::kSend && type.action <= Action::kWait) waits_.Return(row);
    if (ends_instance || type.action == Action::kEndInstance) scheduler_.EndInstanceNow(caller);
    if (type.action == Action::kEndInstanceAtNextCall) scheduler_.EndInstanceAtNextCall(caller);
  }
}

void Replay::ApplyEffect(const Event& event, const EventType& type, KernelEvent& row, ThreadId caller) {
  using enum Action;
  switch (type.action) {
    case kSend:
    case kSendFirst:
    case kReceive:
    case kReset:
      if (type.kind != ObjectKind::kMutex) queues_.Apply(row, type);
      if (HasFill(type.kind) || row.outcome != Outcome::kDone) return;
      return type.action == kReceive ? waits_.Take(row, caller) : waits_.Give(row, caller);
    case kCreate: return Create(event, row);
    case kDelete:
    case kSuspend:
      if (type.kind != ObjectKind::kTask) return;
      if (type.action == kDelete) trace_.threads[objects_.ThreadOf(row.object, row.cpu).index].end = now_;
      return scheduler_.Stop(objects_.ThreadOf(row.object, row.cpu),
                             type.action == kDelete ? Intent::kExit : Intent::kSuspend);
    case kSetPriority:
    case kInherit:
    case kDisinherit: return ChangePriority(row, type.action, caller);
    case kStackReport:  // A task that never runs in the trace has a margin too.
      objects_.ThreadOf(row.object, 0);
      return;
    case kRequestMemory: return heaps_.Request(row);
    case kAllocate: return heaps_.Allocate(row, AddressIn(event, type));
    case kFree: return heaps_.Free(row, AddressIn(event, type));
    case kEnterState: row.value = objects_.Use(row.value, ObjectKind::kState).index; return LinkSpan(row, type.action);
    case kStartInterval:
    case kStopInterval: return LinkSpan(row, type.action);
    default: return;
  }
}

void Replay::Create(const Event& event, KernelEvent& row) {
  const EventType& type = platform_.types[event.type];
  if (type.value_letter == 'c' && row.value > 0) kernel_.objects[row.object.index].capacity = row.value;
  if (type.kind == ObjectKind::kTask || type.kind == ObjectKind::kInterrupt) {
    const ThreadId thread = objects_.ThreadOf(row.object, 0);
    scheduler_.ObservePriority(thread, AsPriority(row.value));
    scheduler_.Create(thread);
    if (type.kind == ObjectKind::kTask) trace_.threads[thread.index].start = now_;
  } else if (type.kind == ObjectKind::kHeap) {
    const int64_t in_use = event.words.Value(type.words.find('y'), false);
    heaps_.SetLevel(row.object, std::max<int64_t>(AsAmount(in_use), 0));
    if (in_use != kUnknownValue) OfferSystemHeap(row.object);
  } else if (HasFill(type.kind)) {
    queues_.Create(row.object);
  }
}

// Zephyr records a loan and its end as plain changes.
void Replay::ChangePriority(const KernelEvent& row, Action action, ThreadId caller) {
  const ThreadId task = objects_.ThreadOf(row.object, row.cpu);
  const int16_t priority = AsPriority(row.value);
  const int16_t own = trace_.threads[task.index].priority;
  const bool is_loan = action == Action::kInherit ||
                       (action == Action::kSetPriority && caller && waits_.WaitsFor(caller, task) && priority != own);
  // A holder of two mutexes may fall back to what the other's waiter lends.
  const bool stays_lent = action == Action::kDisinherit && scheduler_.IsBoosted(task) && own != kUnknownPriority &&
                          kernel_.IsLessUrgent(own, priority);
  if (is_loan && caller) waits_.Lend(caller, task);
  scheduler_.ChangePriority(task, priority, is_loan || stays_lent);
}

void Replay::LinkSpan(KernelEvent& row, Action action) {
  const KernelEventId self = KernelEventId::At(kernel_.events.size() - 1);
  const std::pair key(row.object, action == Action::kEnterState ? 0 : row.value);
  const auto open = open_spans_.extract(key);
  if (open && action != Action::kStartInterval) kernel_.events[open.mapped().index].link = self;
  if (action != Action::kStopInterval && !continuity_.IsBlind(now_)) open_spans_[key] = self;
}

void Replay::Print(const Event& event, StringId channel, std::string_view text) {
  Advance(event.ticks);
  if (trace_.dictionary[channel] == "#WFR")
    trace_.ledger.findings.Add(Code::kProducerWarning, {event.offset, now_}, [&] { return Excerpt(text); });
  if (!keeps_everything_) return;
  const ThreadId thread = scheduler_.Running(event.core);
  Record(event, thread, {}).value = std::ssize(trace_.log);
  trace_.log.push_back({now_, thread, channel, objects_.Intern(text)});
}

void Replay::Lose(int64_t from_ticks, int64_t until_ticks, std::optional<uint8_t> core) {
  now_ = std::max(now_, Nanoseconds(from_ticks));
  scheduler_.SetTime(now_);
  scheduler_.Lose(core);
  ++continuity_.epoch;
  kernel_.whole_since = continuity_.blind_until = std::max(continuity_.blind_until, Nanoseconds(until_ticks));
  objects_.ForgetDeleted();
  open_spans_.clear();
}

void Replay::Finish() {
  scheduler_.Finish();
  objects_.Finish();
  waits_.Finish();
  heaps_.Finish();
}

}  // namespace assay::recorder
