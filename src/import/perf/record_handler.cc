#include "import/perf/record_handler.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/text.h"

namespace assay::perf {
namespace {

// No ring or recording comes near this, and sums of such numbers do not overflow.
constexpr uint64_t kMostInRing = uint64_t{1} << 50;

}  // namespace

RecordHandler::RecordHandler(Recording& recording, TraceBuilder& builder)
    : recording_(recording),
      dictionary_(builder.trace().dictionary),
      samples_(recording, builder),
      losses_(builder.trace().ledger),
      runnable_(dictionary_.Intern("R")),
      asleep_(dictionary_.Intern("S")) {}

// What the recorder made up, about all that existed before it started, has no time and so comes first.
void RecordHandler::SetTurn(Stamp& stamp) {
  stamp.turn = recording_.events.are_timed() ? std::max<int64_t>(stamp.ts, 0) : latest_turn_ + 1;
  latest_turn_ = std::max(latest_turn_, stamp.turn);
}

Outcome RecordHandler::Handle(const Record& record) {
  if (record.header.type == RecordType::kSample) return HandleSample(record);
  std::string_view bytes = record.body;
  const bool is_kernel = IsKernelRecord(record.header.type) && FindRecordType(record.header.type) != nullptr;
  std::optional<Stamp> stamp = is_kernel ? recording_.events.TakeTrailer(bytes) : std::nullopt;
  ByteReader body(bytes, recording_.order);
  Outcome outcome;
  if (!is_kernel) {
    outcome = HandleRecorderRecord(record, body);
  } else if (stamp) {
    SetTurn(*stamp);
    outcome = HandleKernelRecord(record, body, *stamp);
    losses_.Saw(*stamp);
  }
  return body.ok() && (stamp || !is_kernel) ? outcome : Outcome::Reject("it is too short for its fields");
}

Outcome RecordHandler::HandleSample(const Record& record) {
  const std::optional<uint32_t> owner = recording_.events.OwnerOfSample(record.body);
  if (!owner) return Outcome::Reject("it belongs to none of the recording's events", Code::kBadSample);
  const Event& event = recording_.events.all()[*owner];
  SampleFields fields;
  if (!fields.Parse(event, record.body, recording_.order))
    return Outcome::Reject("its fields do not add up to its size", Code::kBadSample);
  // perf record --off-cpu ends with its totals, at made-up times.
  const bool is_total = fields.stamp.ts >> 32 == -1;
  if (event.Has(PERF_SAMPLE_TIME) && fields.stamp.ts < 0 && !is_total)
    return Outcome::Reject("its time is out of range", Code::kBadTimestamp);
  SetTurn(fields.stamp);
  if (is_total) fields.stamp = {kUnknownTime, latest_turn_, fields.stamp.pid, fields.stamp.tid};
  losses_.Saw(fields.stamp);
  return samples_.Add(record, *owner, fields);
}

Outcome RecordHandler::HandleKernelRecord(const Record& record, ByteReader& body, const Stamp& stamp) {
  using enum RecordType;
  switch (record.header.type) {
    case kMmap:
    case kMmap2: return AddMap(record.header, body, stamp);
    case kKsymbol: AddKernelFunction(body, stamp); break;
    case kFork:
    case kExit: AddTask(record.header, body, stamp); break;
    case kComm: AddName(record.header, body, stamp); break;
    case kSwitch:
    case kSwitchCpuWide:
      if (stamp.ts == kUnknownTime) return Outcome::Skip();
      AddSwitch(record.header, stamp);
      break;
    case kLost:
    case kLostSamples:
    case kThrottle:
    case kUnthrottle: return AddLoss(record, body, stamp);
    case kAux:
    case kItraceStart: return AddNotice(record, body, stamp);
    case kAuxOutputHwId: recording_.aux.hardware_ids[stamp.cpu] = body.U64(); break;
    default: return Outcome::Skip();
  }
  return {};
}

Outcome RecordHandler::HandleRecorderRecord(const Record& record, ByteReader& body) {
  using enum RecordType;
  Features& features = recording_.features;
  const auto read_tracepoints = [&](std::string_view bytes) {
    return ReadTracepoints(bytes, features.tracepoints) ? Outcome{} : Outcome::Reject("its formats cannot be parsed");
  };
  switch (record.header.type) {
    case kAttr: return AddEvent(body);
    case kEventUpdate: return UpdateEvent(body);
    case kFeature: {
      const uint64_t number = body.U64();
      return features.Read(number, body.rest(), recording_.events);
    }
    case kBuildId:
      return features.ReadBuildId(record.header.misc, record.body) ? Outcome{} : Outcome::Reject("it is cut");
    case kTracingData: return read_tracepoints(record.payload.Read());
    case kSimpleperfTracingData: return read_tracepoints(body.Take(body.U32()));
    case kSimpleperfKallsyms: features.embedded_kallsyms = body.TakePaddedText(body.U32()); break;
    case kSimpleperfEventIds:
      for (uint64_t left = body.U64(); left > 0 && body.ok(); --left) {
        const uint64_t index = body.U64();
        recording_.events.AddId(index, body.U64());
      }
      break;
    case kAuxtraceInfo: return AddAuxInfo(body);
    case kAuxtrace: return AddPayload(record, body);
    case kTimeConv: ReadCounterClock(body); break;
    case kFinishedRound:
    case kFinishedInit: break;
    default: return Outcome::Skip();
  }
  return {};
}

Outcome RecordHandler::AddMap(const RecordHeader& header, ByteReader& body, const Stamp& stamp) {
  TaskRecord task = {
      .kind = TaskRecord::Kind::kMap, .ts = stamp.ts, .turn = stamp.turn, .pid = body.I32(), .tid = body.I32()};
  MappedFiles::Mmap mmap = {
      .start = body.U64(), .size = body.U64(), .offset = body.U64(), .pid = task.pid, .turn = stamp.turn};
  bool is_code = (header.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
  if (header.type == RecordType::kMmap2) {
    ByteReader identity(body.Take(24), body.order());
    if ((header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
      const uint8_t size = identity.U8();
      identity.Take(3);
      mmap.build_id = identity.Take(size);
      if (IsAllZero(mmap.build_id)) mmap.build_id = {};
    } else {
      identity.Take(8);  // The device, which differs between mounts.
      mmap.inode = identity.U64();
      mmap.generation = identity.U64();
    }
    // A protection of 0 without the flag for data is one that the recorder did not fill in.
    const uint32_t protection = body.U32();
    constexpr uint32_t kJitSymbolFile = 0x4000;
    mmap.is_compiled_java = (protection & kJitSymbolFile) != 0;
    is_code = is_code && (protection == 0 || (protection & PROT_EXEC) != 0);
    body.U32();
  }
  mmap.path = body.TakePaddedText(body.rest().size());
  // simpleperf's stacks have addresses in Java's bytecode, which is data to the processor.
  const EmbeddedSymbols::File* const embedded =
      is_code ? nullptr : recording_.features.embedded_symbols.Find(std::string(mmap.path));
  is_code = is_code || mmap.is_compiled_java || (embedded != nullptr && embedded->kind == EmbeddedSymbols::Kind::kDex);
  const Mode mode = ModeOfRecord(header.misc);
  if (!body.ok() || mode == Mode::kGuest) return Outcome::Skip();

  if (mode == Mode::kKernel || task.pid == kNoTask) {
    task.kind = TaskRecord::Kind::kKernelMap;
    task.map = recording_.files.AddKernelMap(mmap);
  } else {
    task.map = is_code ? recording_.files.AddUserMap(mmap) : Map{mmap.start, EndOfRange(mmap.start, mmap.size)};
  }
  recording_.tasks.push_back(task);
  return {};
}

void RecordHandler::AddKernelFunction(ByteReader& body, const Stamp& stamp) {
  MappedFiles::Mmap mmap = {.start = body.U64(), .size = body.U32(), .offset = 0};
  body.U16();  // What made it.
  const bool is_gone = (body.U16() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0;
  mmap.path = body.TakePaddedText(body.rest().size());
  if (!body.ok()) return;
  const Map map =
      is_gone ? Map{mmap.start, EndOfRange(mmap.start, mmap.size)} : recording_.files.AddKernelFunction(mmap);
  recording_.tasks.push_back({.kind = TaskRecord::Kind::kKernelMap, .ts = stamp.ts, .turn = stamp.turn, .map = map});
}

void RecordHandler::AddTask(const RecordHeader& header, ByteReader& body, const Stamp& stamp) {
  using enum TaskRecord::Kind;
  const bool is_made_up = (header.misc & PERF_RECORD_MISC_FORK_EXEC) != 0 || stamp.turn == 0;
  TaskRecord task = {header.type == RecordType::kExit ? kExit
                     : is_made_up                     ? kAlreadyRunning
                                                      : kFork,
                     stamp.ts, stamp.turn};
  task.pid = body.I32();
  task.parent_pid = body.I32();
  task.tid = body.I32();
  task.parent_tid = body.I32();
  if (!body.ok()) return;
  recording_.tasks.push_back(task);
  if (task.kind == kExit) AddSchedRecord(SchedRecord::Kind::kExit, {stamp.ts, 0, task.pid, task.tid, stamp.cpu});
}

void RecordHandler::AddName(const RecordHeader& header, ByteReader& body, const Stamp& stamp) {
  const bool is_exec = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
  TaskRecord task = {is_exec ? TaskRecord::Kind::kExec : TaskRecord::Kind::kRename, stamp.ts, stamp.turn, body.I32(),
                     body.I32()};
  task.name = dictionary_.Intern(RepairUtf8(body.TakePaddedText(body.rest().size())));
  if (!body.ok()) return;
  recording_.tasks.push_back(task);
  if (is_exec) AddSchedRecord(SchedRecord::Kind::kExec, stamp);
}

void RecordHandler::AddSchedRecord(SchedRecord::Kind kind, const Stamp& stamp, StringId state) {
  if (stamp.ts == kUnknownTime) return;
  recording_.sched.push_back(
      {.kind = kind, .ts = stamp.ts, .cpu = stamp.cpu, .pid = stamp.pid, .tid = stamp.tid, .state = state});
}

void RecordHandler::AddSwitch(const RecordHeader& header, const Stamp& stamp) {
  recording_.has_switch_records = true;
  recording_.has_cpu_wide_switches |= header.type == RecordType::kSwitchCpuWide;
  if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) return AddSchedRecord(SchedRecord::Kind::kIn, stamp);
  const bool is_preempted = (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
  AddSchedRecord(SchedRecord::Kind::kOut, stamp, is_preempted ? runnable_ : asleep_);
}

Outcome RecordHandler::AddLoss(const Record& record, ByteReader& body, Stamp stamp) {
  const RecordType type = record.header.type;
  if (type == RecordType::kThrottle || type == RecordType::kUnthrottle) {
    if (const auto ts = body.Read<int64_t>(); ts > 0) stamp.ts = ts;
    body.U64();
    const uint64_t stream = body.U64();
    if (!body.ok()) return {};
    type == RecordType::kThrottle ? losses_.Throttle(stamp, stream, record.place)
                                  : losses_.Unthrottle(stamp, stream, record.place);
    return {};
  }
  if (type == RecordType::kLost) body.U64();  // The event that had room first.
  const uint64_t count = body.U64();
  if (count > kMostInRing) return Outcome::Reject("its count is out of range");
  constexpr uint16_t kFilteredByBpf = 1 << 15;  // Dropped on request, by --filter.
  if (type == RecordType::kLost) {
    losses_.Lost(stamp, count, record.place);
    AddSchedRecord(SchedRecord::Kind::kGap, stamp);
  } else if ((record.header.misc & kFilteredByBpf) != 0) {
    return Outcome::Skip();
  } else {
    losses_.LostSamples(stamp, count, record.place, stamp.ts == kUnknownTime);
  }
  return {};
}

Outcome RecordHandler::AddNotice(const Record& record, ByteReader& body, Stamp stamp) {
  AuxNotice notice = {
      .stamp = stamp, .is_start = record.header.type == RecordType::kItraceStart, .place = record.place};
  if (notice.is_start) {
    notice.stamp.pid = body.I32();
    notice.stamp.tid = body.I32();
  } else {
    notice.position = body.U64();
    notice.size = body.U64();
    notice.flags = body.U64();
  }
  if (std::max(notice.position, notice.size) > kMostInRing)
    return Outcome::Reject("its range is beyond any ring", Code::kBadAuxData);
  if (body.ok()) recording_.aux.notices.push_back(notice);
  return {};
}

Outcome RecordHandler::AddPayload(const Record& record, ByteReader& body) {
  body.U64();  // The size, which the reader has checked.
  AuxPayload payload = {.position = body.U64(), .bytes = record.payload, .turn = latest_turn_};
  body.Take(12);  // A reference, and the number of the ring.
  payload.tid = body.I32();
  payload.cpu = {body.U32()};
  if (payload.position > kMostInRing) return Outcome::Reject("its offset is beyond any ring", Code::kBadAuxData);
  recording_.aux.payloads.push_back(payload);
  return {};
}

Outcome RecordHandler::AddAuxInfo(ByteReader& body) {
  if (recording_.aux.info) return Outcome::Reject("an earlier one describes the hardware trace", Code::kBadAuxData);
  AuxRecords::Info& info = recording_.aux.info.emplace(AuxRecords::Info{body.U32()});
  body.U32();
  while (body.rest().size() >= 8) info.words.push_back(body.U64());
  return {};
}

void RecordHandler::ReadCounterClock(ByteReader& body) {
  CounterClock clock = {body.U64(), body.U64(), body.U64()};
  if (!body.rest().empty()) {
    clock.short_base = body.U64();
    const uint64_t mask = body.U64();
    if (const bool has_zero = body.U8() != 0; !has_zero) return;
    if (body.U8() != 0) clock.short_mask = mask;
  }
  if (body.ok() && clock.IsUsable()) recording_.aux.clock = clock;
}

Outcome RecordHandler::AddEvent(ByteReader& body) {
  ByteReader sizes = body;
  sizes.U32();
  const std::string_view attr = body.Take(std::max<uint32_t>(sizes.U32(), PERF_ATTR_SIZE_VER0));
  if (body.ok()) recording_.events.Add(Event::Parse(attr, body.order()), body.rest());
  return {};
}

Outcome RecordHandler::UpdateEvent(ByteReader& body) {
  constexpr uint64_t kNameUpdate = 2;
  const uint64_t kind = body.U64();
  const std::optional<uint32_t> event = recording_.events.FindById(body.U64());
  if (kind != kNameUpdate || !event) return Outcome::Skip();
  recording_.events.all()[*event].name = RepairUtf8(body.TakePaddedText(body.rest().size()));
  return {};
}

}  // namespace assay::perf
