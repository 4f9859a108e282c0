#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "base/row_groups.h"
#include "export/convert/json_out.h"
#include "export/convert/writers.h"

namespace assay::convert {
namespace {

class SpeedscopeWriter {
 public:
  SpeedscopeWriter(Job& job, const Profile& profile, Piece& piece)
      : job_(job), trace_(job.trace), profile_(profile), piece_(piece), out_(piece.bytes) {}

  void Write() {
    out_ << R"({"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"assay","name":)"
         << Quoted{std::filesystem::path(trace_.source.name).filename().string()} << R"(,"profiles":[)";
    profile_.events.empty() ? AddTracks() : AddSampledThreads();
    out_ << "\n],\"shared\":{\"frames\":[";
    for (const auto& frame : frames_) {
      const auto [name, mapping] = frame;
      out_ << (&frame == frames_.data() ? "\n" : ",\n") << R"({"name":)" << Quoted{FrameName(trace_, name)};
      if (mapping) out_ << R"(,"file":)" << Quoted{trace_.dictionary[trace_.mappings[mapping.index].name]};
      out_ << '}';
      job_.Drain(piece_);
    }
    out_ << "\n]}}\n";
  }

 private:
  using FrameKey = std::pair<StringId, MappingId>;

  size_t InternFrame(FrameKey frame) {
    const auto [entry, is_new] = frame_numbers_.try_emplace(frame, frames_.size());
    if (is_new) frames_.push_back(frame);
    return entry->second;
  }

  void StartProfile(std::string_view type, std::string_view name, std::string_view unit, Int128 start, Int128 end) {
    out_ << (std::exchange(has_profiles_, true) ? ",\n" : "\n") << R"({"type":)" << Quoted{type} << R"(,"name":)"
         << Quoted{name} << R"(,"unit":)" << Quoted{unit}
         << fmt::format(R"(,"startValue":{},"endValue":{},)", start, end);
  }

  std::string Describe(ThreadId thread) const {
    if (!thread) return "no thread";
    return fmt::format("{} ({})", trace_.Describe(thread), trace_.Describe(trace_.threads[thread.index].process));
  }

  std::string Describe(const Timeline& timeline, uint32_t lane) const {
    const std::string owner = timeline.process ? trace_.Describe(timeline.process) : "no process";
    const std::string name = timeline.thread ? Describe(timeline.thread)
                             : timeline.name ? fmt::format("{} ({})", trace_.dictionary[timeline.name], owner)
                                             : owner;
    return lane == 0 ? name : fmt::format("{}, track {}", name, lane + 1);
  }

  // A profile must nest, so each track is one. Times count from the first slice, as readers hold them in doubles.
  void AddTracks() {
    for (const TimelineId id : profile_.timelines)
      origin_ = std::min(origin_, trace_.slices.ts[trace_.timelines[id.index].rows.first]);
    job_.tally.time_shift = -origin_;
    for (const TimelineId id : profile_.timelines) {
      const Timeline& timeline = trace_.timelines[id.index];
      const RowGroups lanes(timeline.rows.size(), timeline.tracks, [&](size_t index) {
        return trace_.tracks[trace_.slices.track[timeline.rows.first + index].index].lane;
      });
      for (uint32_t lane = 0; lane < timeline.tracks; ++lane) AddTrack(timeline, lane, lanes[lane]);
    }
    CountProfileSlices(trace_, profile_, piece_.tally);
  }

  // `slices` count from the timeline's first.
  void AddTrack(const Timeline& timeline, uint32_t lane, std::span<const uint32_t> slices) {
    if (slices.empty()) return;
    const size_t base = timeline.rows.first;
    const auto since_origin = [&](int64_t ts) { return static_cast<uint64_t>(ts) - static_cast<uint64_t>(origin_); };
    const auto end_of = [&](size_t row) { return since_origin(trace_.SliceEnd(row)); };
    uint64_t end = 0;
    for (const uint32_t index : slices) end = std::max(end, end_of(base + index));
    StartProfile("evented", Describe(timeline, lane), trace_.is_in_ticks ? "none" : "nanoseconds",
                 since_origin(trace_.slices.ts[base + slices.front()]), end);

    std::string_view separator = "\"events\":[\n";
    const auto add = [&](char type, size_t frame, uint64_t at) {
      out_ << std::exchange(separator, ",\n") << R"({"type":")" << type << R"(","frame":)" << frame << R"(,"at":)" << at
           << '}';
      job_.Drain(piece_);
    };
    std::vector<std::pair<size_t, uint64_t>> open;  // Frames and their ends.
    const auto close_to = [&](size_t depth) {
      for (; open.size() > depth; open.pop_back()) add('C', open.back().first, open.back().second);
    };
    for (const uint32_t index : slices) {
      const size_t row = base + index;
      close_to(trace_.slices.depth[row]);
      open.emplace_back(InternFrame({trace_.SliceName(row), {}}), end_of(row));
      add('O', open.back().first, since_origin(trace_.slices.ts[row]));
    }
    close_to(0);
    out_ << "]}";
  }

  void AddSampledThreads() {
    const size_t threads = trace_.threads.size();  // The group after theirs is for samples without one.
    const RowGroups by_thread(trace_.samples.size(), threads + 1, [&](size_t row) {
      const Sample& sample = trace_.samples[row];
      const bool fits = profile_.Includes(sample) && profile_.WeightOf(sample) >= 0;
      return fits ? std::min<size_t>(sample.thread.index, threads) : SIZE_MAX;
    });
    const std::string_view unit = profile_.UnitOf(trace_, profile_.default_event);
    for (size_t thread = 0; thread <= threads; ++thread) {
      if (!by_thread[thread].empty())
        AddSamples(by_thread[thread], unit == "nanoseconds" || unit == "bytes" ? unit : "none");
    }
    piece_.tally.Note(Change::kInlinedFrame, std::ranges::count_if(trace_.frames, &Frame::is_inlined));
  }

  void AddSamples(std::span<const uint32_t> rows, std::string_view unit) {
    Int128 total = 0;
    for (const uint32_t row : rows) total += profile_.WeightOf(trace_.samples[row]);
    StartProfile("sampled", Describe(trace_.samples[rows.front()].thread), unit, 0, total);
    for (const uint32_t row : rows) {
      const Sample& sample = trace_.samples[row];
      out_ << (row == rows.front() ? "\"samples\":[\n" : ",\n");
      AddStack(sample.callsite);
      piece_.tally.Wrote(Item::kSamples);
      if (sample.ts != kUnknownTime) piece_.tally.Note(Change::kSampleTime);
      if (sample.arguments) piece_.tally.Note(Change::kSampleArguments);
      job_.Drain(piece_);
    }
    for (const uint32_t row : rows) {
      out_ << (row == rows.front() ? "],\n\"weights\":[" : ",") << profile_.WeightOf(trace_.samples[row]);
      job_.Drain(piece_);
    }
    out_ << "]}";
  }

  void AddStack(CallsiteId leaf) {
    stack_.clear();
    for (CallsiteId at = leaf; at; at = trace_.callsites[at.index].parent) {
      const Frame& frame = trace_.frames[trace_.callsites[at.index].frame.index];
      stack_.push_back(InternFrame({frame.name, frame.mapping}));
    }
    if (!leaf) stack_.push_back(InternFrame({}));
    for (size_t index = stack_.size(); index-- > 0;) out_ << (index + 1 == stack_.size() ? '[' : ',') << stack_[index];
    out_ << ']';
  }

  Job& job_;
  const Trace& trace_;
  const Profile& profile_;
  Piece& piece_;
  JsonOut out_;
  bool has_profiles_ = false;
  int64_t origin_ = kEndOfTime;
  std::vector<FrameKey> frames_;
  absl::flat_hash_map<FrameKey, size_t> frame_numbers_;
  std::vector<size_t> stack_;
};

}  // namespace

void WriteSpeedscope(Job& job, const Profile& profile) {
  job.WriteInOrder([&](Piece& piece) { SpeedscopeWriter(job, profile, piece).Write(); });
}

}  // namespace assay::convert
