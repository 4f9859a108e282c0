#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <vector>

#include "base/row_groups.h"
#include "export/convert/perfetto_packets.h"
#include "export/convert/perfetto_parts.h"

namespace assay::convert {
namespace {

// Perfetto takes a sequence for one profiling session, so each kind of sample has exactly one.
class SampleSequence {
 public:
  SampleSequence(const Trace& trace, const PerfettoLayout& layout, Piece& piece)
      : trace_(trace), layout_(layout), packets_(piece, layout.time_shift()), tally_(piece.tally) {}

  void Describe(StringId kind) {
    using namespace perfetto::timebase;
    packets_.Add(std::nullopt, perfetto::trace_packet::kDefaults, [&](Message& defaults) {
      Message for_samples(defaults, perfetto::trace_packet_defaults::kPerfSample);
      Message timebase(for_samples, perfetto::perf_sample_defaults::kTimebase);
      AddText(timebase, kName, trace_.dictionary[kind]);
      const SampleEvent* const event = trace_.FindEvent(kind);
      if (event == nullptr) return;
      if (event->period) return timebase.add_uint64(kPeriod, *event->period);
      if (event->interval_ns > 0) timebase.add_uint64(kFrequency, 1'000'000'000 / *event->interval_ns);
    });
  }

  void Add(const Sample& sample) {
    using namespace perfetto::perf_sample;
    packets_.Add(sample.ts, perfetto::trace_packet::kPerfSample, [&](Message& out) {
      if (sample.cpu) out.add_uint32(kCpu, sample.cpu.index);
      if (sample.thread) {
        out.add_int32(kPid, layout_.Pid(sample.thread));
        out.add_int64(kTid, layout_.Tid(sample.thread));
      }
      if (sample.callsite) out.add_uint64(kCallstackIid, InternStack(sample.callsite));
      out.add_uint64(kTimebaseCount, counts_[sample.cpu ? sample.cpu.index : 0] += sample.weight);
    });
    tally_.Wrote(Item::kSamples);
    if (sample.weight != 1) tally_.Note(Change::kWeightAsCounter);
    if (sample.arguments) tally_.Note(Change::kSampleArguments);
  }

 private:
  uint64_t InternStack(CallsiteId leaf) {
    const auto [known, is_new] = stacks_.try_emplace(leaf, stacks_.size() + 1);
    if (!is_new) return known->second;
    stack_.clear();
    for (CallsiteId at = leaf; at; at = trace_.callsites[at.index].parent)
      stack_.push_back(InternFrame(trace_.callsites[at.index].frame));
    Message tables = packets_.interned();
    Message entry(tables, perfetto::interned_data::kCallstacks);
    entry.add_uint64(perfetto::callstack::kIid, known->second);
    std::for_each(stack_.rbegin(), stack_.rend(),
                  [&](uint64_t frame) { entry.add_uint64(perfetto::callstack::kFrameIds, frame); });
    return known->second;
  }

  uint64_t InternFrame(FrameId id) {
    using namespace perfetto::frame;
    const auto [known, is_new] = frames_.try_emplace(id, frames_.size() + 1);
    if (!is_new) return known->second;
    const Frame& frame = trace_.frames[id.index];
    const uint64_t mapping = InternMapping(frame.mapping);
    const uint64_t name = packets_.Intern(perfetto::interned_data::kFunctionNames, trace_.dictionary[frame.name]);
    Message tables = packets_.interned();
    Message entry(tables, perfetto::interned_data::kFrames);
    entry.add_uint64(kIid, known->second);
    entry.add_uint64(kFunctionNameId, name);
    entry.add_uint64(kMappingId, mapping);
    if (frame.line > 0 && frame.line <= UINT32_MAX) entry.add_int64(kLineNumber, *frame.line);
    return known->second;
  }

  // Perfetto drops a frame that has no mapping, so no mapping is one too.
  uint64_t InternMapping(MappingId id) {
    using namespace perfetto::interned_data;
    const auto [known, is_new] = mappings_.try_emplace(id, mappings_.size() + 1);
    if (!is_new) return known->second;
    const Mapping mapping = id ? trace_.mappings[id.index] : Mapping{};
    std::string_view path = trace_.dictionary[mapping.name];
    if (path.starts_with('/')) path.remove_prefix(1);  // Readers put one ahead of each part.
    const std::string hex(trace_.dictionary[mapping.build_id]);
    const bool has_bytes = !hex.empty() && hex.size() % 2 == 0 && std::ranges::all_of(hex, absl::ascii_isxdigit);
    const uint64_t build_id = has_bytes ? packets_.Intern(kBuildIds, absl::HexStringToBytes(hex)) : 0;
    const uint64_t part = path.empty() ? 0 : packets_.Intern(kMappingPaths, path);
    Message tables = packets_.interned();
    Message entry(tables, kMappings);
    entry.add_uint64(perfetto::mapping::kIid, known->second);
    if (build_id != 0) entry.add_uint64(perfetto::mapping::kBuildId, build_id);
    if (part != 0) entry.add_uint64(perfetto::mapping::kPathStringIds, part);
    return known->second;
  }

  const Trace& trace_;
  const PerfettoLayout& layout_;
  PacketSequence packets_;
  Tally& tally_;
  absl::flat_hash_map<CallsiteId, uint64_t> stacks_;
  absl::flat_hash_map<FrameId, uint64_t> frames_;
  absl::flat_hash_map<MappingId, uint64_t> mappings_;
  absl::flat_hash_map<uint32_t, uint64_t> counts_;  // The sum of the weights so far, by CPU.
  std::vector<uint64_t> stack_;
};

}  // namespace

void WritePerfSamples(Job& job, const PerfettoLayout& layout) {
  const Trace& trace = job.trace;
  absl::flat_hash_map<StringId, size_t> kinds;
  for (const Sample& sample : trace.samples) {
    if (FitsPerfSample(sample)) kinds.try_emplace(sample.event, kinds.size());
  }
  if (kinds.empty()) return;
  const RowGroups by_kind(trace.samples.size(), kinds.size(), [&](size_t row) {
    return FitsPerfSample(trace.samples[row]) ? kinds.at(trace.samples[row].event) : SIZE_MAX;
  });
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    job.WriteInOrder([&](Piece& piece) {
      SampleSequence sequence(trace, layout, piece);
      sequence.Describe(trace.samples[by_kind[kind].front()].event);
      for (const uint32_t row : by_kind[kind]) {
        sequence.Add(trace.samples[row]);
        job.Drain(piece);
      }
    });
  }
  job.tally.Note(Change::kInlinedFrame, std::ranges::count_if(trace.frames, &Frame::is_inlined));
}

}  // namespace assay::convert
