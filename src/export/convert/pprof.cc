#include "base/schemas/pprof.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/child_index.h"
#include "base/text.h"
#include "export/convert/writers.h"

namespace assay::convert {
namespace {

using protozero::pbf_writer;

// Weights by stack and by where they were spent. Stacks are the trace's own, or are made from its slices.
struct StackSums {
  struct Row {
    ProcessId process;
    ThreadId thread;
    CallsiteId stack;
  };

  std::span<const Frame> frames;
  std::span<const Callsite> callsites;
  std::vector<Row> rows;
  std::vector<Int128> values;  // For each row, one of each type.
  std::vector<Frame> own_frames;
  std::vector<Callsite> own_callsites;
};

StackSums SumSamples(const Trace& trace, const Profile& profile) {
  StackSums sums = {trace.frames, trace.callsites};
  const size_t types = profile.events.size();
  absl::flat_hash_map<std::pair<ThreadId, CallsiteId>, size_t> rows;
  for (const Sample& sample : trace.samples) {
    const auto type = static_cast<size_t>(std::ranges::find(profile.events, sample.event) - profile.events.begin());
    if (type == types) continue;
    const auto [row, is_new] = rows.try_emplace({sample.thread, sample.callsite}, rows.size());
    if (is_new) {
      const ProcessId process = sample.thread ? trace.threads[sample.thread.index].process : ProcessId{};
      sums.rows.push_back({process, sample.thread, sample.callsite});
      sums.values.resize(sums.values.size() + types);
    }
    sums.values[row->second * types + type] += profile.WeightOf(sample);
  }
  return sums;
}

// Each thread has a tree of its own, so a callsite is also a row.
StackSums SumSlices(const Trace& trace, const Profile& profile) {
  StackSums sums;
  absl::flat_hash_map<StringId, FrameId> frames;
  absl::flat_hash_map<std::tuple<ProcessId, ThreadId, StringId>, uint32_t> roots;
  ChildIndex children;
  std::vector<CallsiteId> stacks;
  for (const TimelineId id : profile.timelines) {
    const Timeline& timeline = trace.timelines[id.index];
    stacks.clear();
    for (size_t row = timeline.rows.first; row < timeline.rows.last; ++row) {
      const StringId name = trace.SliceName(row);
      const SliceId above = trace.slices.parent[row];
      const CallsiteId parent = above ? stacks[above.index - timeline.rows.first] : CallsiteId{};
      uint32_t& stack =
          parent ? children.At(parent.index, name.index)
                 : roots.try_emplace({timeline.process, timeline.thread, name}, ChildIndex::kAbsent).first->second;
      if (stack == ChildIndex::kAbsent) {
        stack = static_cast<uint32_t>(sums.rows.size());
        const auto [frame, is_new] = frames.try_emplace(name, FrameId::At(frames.size()));
        if (is_new) sums.own_frames.push_back({.name = name});
        sums.own_callsites.push_back({parent, frame->second});
        sums.rows.push_back({timeline.process, timeline.thread, {stack}});
        sums.values.emplace_back();
      }
      stacks.push_back({stack});
      sums.values[stack] += trace.slices.self_dur[row];
    }
  }
  sums.frames = sums.own_frames;
  sums.callsites = sums.own_callsites;
  return sums;
}

// The fields of a profile may come in any order, so each table entry is written when it is first needed.
class PprofWriter {
 public:
  PprofWriter(const Trace& trace, const StackSums& sums, Piece& piece)
      : trace_(trace), sums_(sums), out_(piece.bytes), tally_(piece.tally), locations_(sums.callsites.size()) {
    Text("");
  }

  void AddHeader(const Profile& profile) {
    using namespace pprof::profile;
    if (profile.events.empty()) AddValueType(kSampleType, "wall", trace_.is_in_ticks ? "ticks" : "nanoseconds");
    for (const StringId event : profile.events)
      AddValueType(kSampleType, trace_.dictionary[event], profile.UnitOf(trace_, event));
    if (profile.default_event) out_.add_uint64(kDefaultSampleType, Text(trace_.dictionary[profile.default_event]));
    if (const SampleEvent* const event = trace_.FindEvent(profile.default_event)) {
      const std::string_view name = trace_.dictionary[event->name];
      if (event->interval_ns || event->period) {
        AddValueType(kPeriodType, name, event->interval_ns ? "nanoseconds" : Profile().UnitOf(trace_, event->name));
        out_.add_uint64(kPeriod, event->interval_ns ? *event->interval_ns : *event->period);
      }
    }
    if (trace_.bounds.empty() || trace_.is_in_ticks) return;
    if (int64_t start = 0;
        trace_.clock_offset_ns && !__builtin_add_overflow(*trace_.clock_offset_ns, trace_.bounds.start, &start))
      out_.add_int64(kTimeNanos, start);
    out_.add_int64(kDurationNanos, Clamped(Int128{trace_.bounds.end} - trace_.bounds.start));
  }

  void AddSample(const StackSums::Row& row, std::span<const Int128> values) {
    if (std::ranges::all_of(values, std::logical_not<>())) return;
    stack_.clear();
    for (CallsiteId at = row.stack; at; at = locations_[at.index].caller) stack_.push_back(LocationOf(at).id);
    if (!row.stack) stack_.push_back(InternLocation({FrameId{}}));
    const std::string& labels = LabelsOf(row);
    values_.clear();
    for (const Int128 value : values) values_.push_back(Clamped(value));
    sample_ = labels;
    pbf_writer sample(sample_);
    sample.add_packed_uint64(pprof::sample::kLocationId, stack_.begin(), stack_.end());
    sample.add_packed_int64(pprof::sample::kValue, values_.begin(), values_.end());
    out_.add_message(pprof::profile::kSample, sample_);
  }

 private:
  // A frame with the inlined ones above it, and the stack that called them.
  struct Location {
    uint32_t id = 0;
    CallsiteId caller;
  };

  int64_t Clamped(Int128 value) {
    const auto clamped = static_cast<int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX));
    if (clamped != value) tally_.Note(Change::kRounded);
    return clamped;
  }

  uint64_t Text(std::string_view text) {
    const auto [entry, is_new] = texts_.try_emplace(RepairUtf8(text), texts_.size());
    if (is_new) out_.add_string(pprof::profile::kStringTable, entry->first);
    return entry->second;
  }

  void AddValueType(uint32_t field, std::string_view type, std::string_view unit) {
    const std::pair texts = {Text(type), Text(unit)};
    pbf_writer entry(out_, field);
    entry.add_uint64(pprof::value_type::kType, texts.first);
    entry.add_uint64(pprof::value_type::kUnit, texts.second);
  }

  // Encoded, as fields of a sample.
  const std::string& LabelsOf(const StackSums::Row& row) {
    const auto [entry, is_new] = labels_.try_emplace({row.process, row.thread});
    pbf_writer sample(entry->second);
    const auto add = [&](std::string_view key, const std::string& text) {
      pbf_writer label(sample, pprof::sample::kLabel);
      label.add_uint64(pprof::label::kKey, Text(key));
      label.add_uint64(pprof::label::kStr, Text(text));
    };
    if (is_new && row.process) add("process", trace_.Describe(row.process));
    if (is_new && row.thread) add("thread", trace_.Describe(row.thread));
    return entry->second;
  }

  const Location& LocationOf(CallsiteId leaf) {
    Location& location = locations_[leaf.index];
    if (location.id != 0) return location;
    std::vector<FrameId> frames;
    for (location.caller = leaf; location.caller && (frames.empty() || sums_.frames[frames.back().index].is_inlined);) {
      frames.push_back(sums_.callsites[location.caller.index].frame);
      location.caller = sums_.callsites[location.caller.index].parent;
    }
    location.id = InternLocation(frames);
    return location;
  }

  // From the innermost.
  uint32_t InternLocation(const std::vector<FrameId>& frames) {
    using namespace pprof::location;
    const auto [entry, is_new] = location_ids_.try_emplace(frames, location_ids_.size() + 1);
    if (!is_new) return entry->second;
    const auto frame_of = [&](FrameId id) { return id ? sums_.frames[id.index] : Frame{}; };
    std::string bytes;
    pbf_writer location(bytes);
    location.add_uint64(kId, entry->second);
    location.add_uint64(kMappingId, InternMapping(frame_of(frames.back()).mapping));
    for (const FrameId id : frames) {
      const Frame frame = frame_of(id);
      pbf_writer line(location, kLine);
      line.add_uint64(pprof::line::kFunctionId, InternFunction(frame.name));
      if (frame.line) line.add_int64(pprof::line::kLine, *frame.line);
    }
    out_.add_message(pprof::profile::kLocation, bytes);
    return entry->second;
  }

  uint64_t InternFunction(StringId name) {
    const auto [entry, is_new] = functions_.try_emplace(name, functions_.size() + 1);
    if (!is_new) return entry->second;
    const uint64_t text = Text(FrameName(trace_, name));
    // Without a system name, which pprof would take for a cue to shorten the name as C++.
    pbf_writer function(out_, pprof::profile::kFunction);
    function.add_uint64(pprof::function::kId, entry->second);
    function.add_uint64(pprof::function::kName, text);
    return entry->second;
  }

  // No mapping is one too, as pprof would otherwise look for a binary to take names from.
  uint64_t InternMapping(MappingId id) {
    using namespace pprof::mapping;
    const auto [entry, is_new] = mappings_.try_emplace(id, mappings_.size() + 1);
    if (!is_new) return entry->second;
    const Mapping file = id ? trace_.mappings[id.index] : Mapping{};
    const std::pair texts = {Text(trace_.dictionary[file.name]), Text(trace_.dictionary[file.build_id])};
    pbf_writer mapping(out_, pprof::profile::kMapping);
    mapping.add_uint64(kId, entry->second);
    // pprof joins mappings whose ranges meet, as empty ones at 0 would.
    mapping.add_uint64(kMemoryStart, entry->second << 32);
    mapping.add_uint64(kMemoryLimit, (entry->second << 32) + 1);
    mapping.add_uint64(kFilename, texts.first);
    mapping.add_uint64(kBuildId, texts.second);
    mapping.add_bool(kHasFunctions, true);
    return entry->second;
  }

  const Trace& trace_;
  const StackSums& sums_;
  pbf_writer out_;
  Tally& tally_;
  std::vector<Location> locations_;  // By callsite.
  absl::flat_hash_map<std::string, uint64_t> texts_;
  absl::flat_hash_map<std::vector<FrameId>, uint32_t> location_ids_;
  absl::flat_hash_map<StringId, uint64_t> functions_;
  absl::flat_hash_map<MappingId, uint64_t> mappings_;
  absl::flat_hash_map<std::pair<ProcessId, ThreadId>, std::string> labels_;
  std::vector<uint64_t> stack_;
  std::vector<int64_t> values_;
  std::string sample_;
};

}  // namespace

void WritePprof(Job& job, const Profile& profile) {
  const StackSums sums = profile.events.empty() ? SumSlices(job.trace, profile) : SumSamples(job.trace, profile);
  const size_t types = std::max<size_t>(profile.events.size(), 1);
  job.WriteInOrder([&](Piece& piece) {
    PprofWriter writer(job.trace, sums, piece);
    writer.AddHeader(profile);
    for (size_t row = 0; row < sums.rows.size(); ++row) {
      writer.AddSample(sums.rows[row], std::span(sums.values).subspan(row * types, types));
      job.Drain(piece);
    }
  });
  CountSums(job.trace, profile, job.tally);
}

}  // namespace assay::convert
