#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "import/perfetto/payloads.h"

namespace assay::perfetto {
namespace {

void ReadMapping(uint64_t iid, Context& context, RawFrame& frame) {
  const IncrementalState& state = context.sequence->state;
  std::string path;
  ForEachField(state.Find(interned_data::kMappings, iid).value_or(""), [&](const Field& field) {
    if (field.number == mapping::kBuildId)
      frame.build_id = context.Intern(BuildIdText(state.FindText(interned_data::kBuildIds, field.value).value_or("")));
    if (field.number != mapping::kPathStringIds) return;
    ForEachNumber(field, [&](uint64_t part) {
      const std::string_view text = context.InternedText(interned_data::kMappingPaths, part, "path");
      path.append(text.starts_with('/') || (path.empty() && text.starts_with('[')) ? "" : "/").append(text);
    });
  });
  frame.path = context.Intern(path);
}

RawFrame ReadFrame(uint64_t iid, Context& context) {
  const std::optional<std::string_view> entry = context.sequence->state.Find(interned_data::kFrames, iid);
  if (!entry) context.ReportMissing("frame", iid);
  RawFrame raw;
  ForEachField(entry.value_or(""), [&](const Field& field) {
    if (field.number == frame::kFunctionNameId && field.value != 0)
      raw.name = context.Intern(context.InternedText(interned_data::kFunctionNames, field.value, "function name"));
    if (field.number == frame::kMappingId) ReadMapping(field.value, context, raw);
    if (field.number == frame::kRelPc) raw.address = field.value;
    if (field.number == frame::kLineNumber) raw.line = field.u32();
  });
  return raw;
}

uint32_t FindStack(uint64_t iid, Context& context) {
  IncrementalState& state = context.sequence->state;
  if (const auto known = state.stacks.find(iid); known != state.stacks.end()) return known->second;
  const std::optional<std::string_view> entry = state.Find(interned_data::kCallstacks, iid);
  if (!entry) {
    if (iid != 0) context.ReportMissing("call stack", iid);
    return RawSample::kNoStack;
  }
  Sequence::Yield& yield = context.sequence->yield;
  yield.stack_frames.resize(yield.stack_ends.empty() ? 0 : yield.stack_ends.back());
  ForEachField(*entry, [&](const Field& field) {
    if (field.number != callstack::kFrameIds) return;
    ForEachNumber(field, [&](uint64_t frame) {
      if (!state.frames.contains(frame)) {
        yield.frames.push_back(ReadFrame(frame, context));
        state.frames[frame] = static_cast<uint32_t>(yield.frames.size() - 1);
      }
      yield.stack_frames.push_back(state.frames[frame]);
    });
  });
  yield.stack_ends.push_back(yield.stack_frames.size());
  return state.stacks[iid] = static_cast<uint32_t>(yield.stack_ends.size() - 1);
}

StringId EventOf(Context& context) {
  // PerfEvents.Counter, as perf spells them.
  static constexpr auto kCounters = std::to_array<std::string_view>({"",
                                                                     "cpu-clock",
                                                                     "page-faults",
                                                                     "task-clock",
                                                                     "context-switches",
                                                                     "cpu-migrations",
                                                                     "minor-faults",
                                                                     "major-faults",
                                                                     "alignment-faults",
                                                                     "emulation-faults",
                                                                     "cycles",
                                                                     "instructions",
                                                                     "cache-references",
                                                                     "cache-misses",
                                                                     "branches",
                                                                     "branch-misses",
                                                                     "bus-cycles",
                                                                     "stalled-cycles-frontend",
                                                                     "stalled-cycles-backend",
                                                                     "ref-cycles",
                                                                     "dummy"});
  IncrementalState& state = context.sequence->state;
  if (state.sample_event) return state.sample_event;
  std::string_view name = FindField(state.timebase, timebase::kName).bytes;
  if (name.empty()) name = FindField(FindField(state.timebase, timebase::kTracepoint).bytes, 1).bytes;
  if (const uint64_t counter = FindField(state.timebase, timebase::kCounter).value;
      name.empty() && counter < kCounters.size())
    name = kCounters.at(counter);
  SampleEvent event = {context.Intern(name.empty() ? "samples" : name)};
  if (const uint64_t hertz = FindField(state.timebase, timebase::kFrequency).value; hertz > 0)
    event.interval_ns = 1'000'000'000 / hertz;
  if (const uint64_t period = FindField(state.timebase, timebase::kPeriod).value; period > 0) event.period = period;
  context.sequence->yield.sample_events.push_back(event);
  return state.sample_event = event.name;
}

}  // namespace

// Chrome writes hexadecimal text, and Perfetto's own profilers write the bytes.
std::string BuildIdText(std::string_view id) {
  const bool is_text = id.size() > 20 && std::ranges::all_of(id, [](char c) { return absl::ascii_isxdigit(c); });
  return is_text ? std::string(id) : absl::BytesToHexString({id.data(), id.size()});
}

Fate AddPerfSample(Context& context) {
  using namespace perf_sample;
  std::array<proto::Field, kProducerEvent + 1> fields{};
  ForEachField(context.packet->payload(), [&](const proto::Field& field) {
    if (field.number < fields.size()) fields.at(field.number) = field;
  });
  const auto has = [&](uint32_t number) { return fields.at(number).number != 0; };
  const CpuId cpu = has(kCpu) ? CpuId{fields[kCpu].u32()} : CpuId{};
  if (fields[kSkippedReason].value == kNotInScope) return context.Skip("samples of processes that were not asked for");
  if (fields[kKernelRecordsLost].value > 0) {
    // The capture library borrows this field, as the only one that has both a count and a time. It alone names a
    // thread.
    const std::string reason = has(kTid) ? fmt::format("the capture buffer of thread {} was full", fields[kTid].i32())
                                         : "the kernel's sample buffer was full";
    context.AddLoss({.cpu = cpu, .reason = reason, .records = fields[kKernelRecordsLost].value});
  } else if (has(kSkippedReason)) {
    context.AddLoss({.cpu = cpu, .reason = "the profiler dropped samples instead of unwinding them", .records = 1});
  } else if (has(kProducerEvent)) {
    context.Reject(Code::kProducerError, "the profiler stopped at its limit of memory");
  } else if (context.time && KnownTime(context.time->ns) && context.time->ns != kEndOfTime) {
    const Site site = {.pid = has(kPid) ? fields[kPid].i32() : kNoId, .tid = has(kTid) ? fields[kTid].i32() : kNoId};
    const RawSample sample = {*context.time, context.origin(), site,
                              cpu,           EventOf(context), FindStack(fields[kCallstackIid].value, context)};
    context.sequence->yield.samples.push_back(sample);
    if (fields[kUnwindError].value > 1)
      context.batch.ledger().findings.Add(Code::kIncompleteStacks, context.place(), [&] {
        return fmt::format("the unwinder gave error {}", fields[kUnwindError].value);
      });
  } else {
    return context.Reject(Code::kBadSample, "a sample has no time");
  }
  return Fate::kImported;
}

Fate AddStreamingProfile(Context& context) {
  std::vector<uint32_t> stacks;
  std::vector<uint64_t> deltas;
  ForEachField(context.packet->payload(), [&](const Field& field) {
    if (field.number == streaming_profile_packet::kCallstackIid)
      ForEachNumber(field, [&](uint64_t iid) { stacks.push_back(FindStack(iid, context)); });
    if (field.number == streaming_profile_packet::kTimestampDeltaUs)
      ForEachNumber(field, [&](uint64_t delta) { deltas.push_back(delta); });
  });
  IncrementalState& state = context.sequence->state;
  if (stacks.size() != deltas.size())
    return context.Reject(Code::kBadSample, "a profile has unequal numbers of stacks and times");
  if (context.sequence->has_gap || (!state.reference_us && !context.time))
    return context.Reject(Code::kLostState, "a profile has no time to start from");
  const StringId event = context.Intern("samples");
  ClockTime now = context.time.value_or(ClockTime{});
  for (size_t index = 0; index < stacks.size(); ++index) {
    now =
        state.reference_us
            ? ClockTime{SaturatedSum(__int128_t{static_cast<int64_t>(*state.reference_us += deltas[index])} * 1000, 0),
                        kLegacyClock}
            : ClockTime{SaturatedSum(now.ns, __int128_t{static_cast<int64_t>(deltas[index])} * 1000), now.clock};
    context.sequence->yield.samples.push_back({now, context.origin(), state.thread, {}, event, stacks[index]});
  }
  return Fate::kImported;
}

}  // namespace assay::perfetto
