#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "export/convert/json_events.h"
#include "export/convert/writers.h"

namespace assay::convert {
namespace {

bool FitsJsonSample(const Sample& sample) { return sample.ts != kUnknownTime && sample.weight >= 0; }

// Whether a top-level key means something of its own to readers.
bool IsReservedKey(std::string_view name) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"traceEvents", "systemTraceEvents", "samples", "stackFrames", "ph"});
  return std::ranges::count(kKeys, name.substr(0, name.find_first_of(".["))) > 0;
}

class ChromeJsonWriter {
 public:
  explicit ChromeJsonWriter(Job& job)
      : job_(job), trace_(job.trace), layout_(trace_, job.tally), flows_(trace_, job.workers) {}

  void Write() {
    job_.sink(R"({"traceEvents":[)");
    WriteCommaList(job_, [&] { WriteEvents(); });
    job_.sink("\n]");
    if (std::ranges::any_of(trace_.samples, FitsJsonSample)) {
      job_.sink(",\n\"stackFrames\":{");
      WriteCommaList(job_, [&] { WriteFrames(); });
      job_.sink("\n},\n\"samples\":[");
      WriteCommaList(job_, [&] { WriteSamples(); });
      job_.sink("\n]");
    }
    job_.WriteInOrder([&](Piece& piece) { AddDocumentKeys(piece); });
    job_.sink("}\n");
    job_.tally.Wrote(Item::kImpliedFlows, trace_.implied_flows.size());  // The arguments imply them again.
  }

 private:
  JsonEvents Events(Piece& piece) const { return {trace_, layout_, flows_, piece}; }

  void WriteEvents() {
    job_.WriteInOrder([&](Piece& piece) { AddNames(piece); });
    const size_t flows = trace_.flows.size();
    job_.WriteRanges(flows, [&](RowRange rows, Piece& piece) { Events(piece).AddFlowPoints(rows, true); });
    EdgeCursor cursor(trace_, {0, trace_.slices.size()});
    job_.WriteEdges([&] { return cursor.Next(); },
                    [&](std::span<const Edge> edges, Piece& piece) { Events(piece).AddSlices(edges); });
    job_.WriteRanges(flows, [&](RowRange rows, Piece& piece) { Events(piece).AddFlowPoints(rows, false); });
    job_.WriteRanges(trace_.counters.size(),
                     [&](RowRange rows, Piece& piece) { Events(piece).AddCounterValues(rows); });
    job_.WriteRanges(trace_.log.size(), [&](RowRange rows, Piece& piece) { Events(piece).AddMessages(rows); });
    if (!trace_.sched.empty()) WriteRuns();
  }

  static void AddMetadata(Piece& piece, std::string_view name, std::string_view place, std::string_view key,
                          const auto& value) {
    JsonOut(piece.bytes) << ",\n{\"ph\":\"M\",\"name\":" << Quoted{name} << place << R"(,"args":{)" << Quoted{key}
                         << ':' << value << "}}";
  }

  void AddNames(Piece& piece) const {
    const Dictionary& dictionary = trace_.dictionary;
    for (size_t row = 0; row < trace_.processes.size(); ++row) {
      const Process& process = trace_.processes[row];
      const std::string_view place = layout_[ProcessId::At(row)];
      if (process.name) AddMetadata(piece, "process_name", place, "name", Quoted{dictionary[process.name]});
      if (process.labels || process.input)
        AddMetadata(piece, "process_labels", place, "labels", Quoted{trace_.LabelsOf(ProcessId::At(row))});
      if (process.sort_index) AddMetadata(piece, "process_sort_index", place, "sort_index", *process.sort_index);
    }
    for (size_t row = 0; row < trace_.threads.size(); ++row) {
      const Thread& thread = trace_.threads[row];
      const std::string_view place = layout_[ThreadId::At(row)];
      if (thread.name) AddMetadata(piece, "thread_name", place, "name", Quoted{dictionary[thread.name]});
      if (thread.sort_index) AddMetadata(piece, "thread_sort_index", place, "sort_index", *thread.sort_index);
    }
  }

  // The format has no scheduling, so a made-up process gets a lane for each CPU, or for each thread whose CPU is
  // not known.
  void WriteRuns() {
    const auto lane_of = [](const SchedSlice& run) { return std::pair(run.cpu, run.cpu ? ThreadId{} : run.thread); };
    absl::flat_hash_map<std::pair<CpuId, ThreadId>, std::string> lanes;
    job_.WriteInOrder([&](Piece& piece) {
      const std::string process = fmt::format(",\"pid\":{}", layout_.NewId());
      AddMetadata(piece, "process_name", process, "name", Quoted{"CPUs"});
      for (const SchedSlice& run : trace_.sched) {
        std::string& place = lanes[lane_of(run)];
        if (!place.empty()) continue;
        place = fmt::format("{},\"tid\":{}", process, layout_.NewId());
        const std::string name = run.cpu ? fmt::format("CPU {}", run.cpu.index) : trace_.Describe(run.thread);
        AddMetadata(piece, "thread_name", place, "name", Quoted{name});
        if (run.cpu) AddMetadata(piece, "thread_sort_index", place, "sort_index", run.cpu.index);
      }
    });
    job_.WriteRanges(trace_.sched.size(), [&](RowRange rows, Piece& piece) {
      for (size_t row = rows.first; row < rows.last; ++row)
        AddRun(trace_.sched[row], lanes.at(lane_of(trace_.sched[row])), piece);
    });
  }

  void AddRun(const SchedSlice& run, std::string_view place, Piece& piece) const {
    const Dictionary& dictionary = trace_.dictionary;
    const Thread& thread = trace_.threads[run.thread.index];
    JsonOut out(piece.bytes);
    out << ",\n{\"ph\":\"" << (run.dur == kOpenDuration ? 'B' : 'X') << R"(","cat":"sched","name":)"
        << Quoted{thread.name ? dictionary[thread.name] : trace_.Describe(run.thread)} << place << R"(,"ts":)"
        << Micros{run.ts};
    if (run.dur != kOpenDuration) out << R"(,"dur":)" << Micros{run.dur};
    out << R"(,"args":{"tid":)" << Quoted{dictionary[thread.tid]};
    if (run.end_state) out << R"(,"end_state":)" << Quoted{dictionary[run.end_state]};
    if (run.priority != kUnknownPriority) out << R"(,"priority":)" << int64_t{run.priority};
    out << "}}";
    piece.tally.Wrote(Item::kRuns);
    piece.tally.Note(Change::kRunAsSlice);
  }

  void WriteFrames() {
    job_.WriteRanges(trace_.callsites.size(), [&](RowRange rows, Piece& piece) {
      JsonOut out(piece.bytes);
      for (size_t row = rows.first; row < rows.last; ++row) {
        const Callsite& callsite = trace_.callsites[row];
        const Frame& frame = trace_.frames[callsite.frame.index];
        out << ",\n\"" << row + 1 << R"(":{"name":)" << Quoted{trace_.dictionary[frame.name]};
        if (frame.mapping)
          out << R"(,"category":)" << Quoted{trace_.dictionary[trace_.mappings[frame.mapping.index].name]};
        if (frame.line) out << R"(,"line":)" << *frame.line;
        if (callsite.parent) out << R"(,"parent":")" << callsite.parent.index + 1 << '"';
        out << '}';
      }
    });
    job_.tally.Note(Change::kInlinedFrame, std::ranges::count_if(trace_.frames, &Frame::is_inlined));
  }

  void WriteSamples() {
    job_.WriteRanges(trace_.samples.size(), [&](RowRange rows, Piece& piece) {
      JsonOut out(piece.bytes);
      for (const Sample& sample : std::span(trace_.samples).subspan(rows.first, rows.size())) {
        if (!FitsJsonSample(sample)) continue;
        out << ",\n{\"name\":" << Quoted{trace_.dictionary[sample.event]} << layout_[sample.thread] << R"(,"ts":)"
            << Micros{sample.ts} << R"(,"weight":)" << sample.weight;
        if (sample.cpu) out << R"(,"cpu":)" << sample.cpu.index;
        if (sample.callsite) out << R"(,"sf":")" << sample.callsite.index + 1 << '"';
        out << '}';
        piece.tally.Wrote(Item::kSamples);
        if (sample.arguments) piece.tally.Note(Change::kSampleArguments);
      }
    });
  }

  // Metadata goes back to the top level, where it also tells readers who the producer was.
  void AddDocumentKeys(Piece& piece) const {
    const auto integer = [](int64_t value) { return Number{Number::Kind::kSigned, static_cast<uint64_t>(value)}; };
    constexpr std::string_view kClockKey = "baseTimeNanoseconds";
    ArgumentTree keys;
    if (trace_.clock_offset_ns) keys.AddNumber(kClockKey, integer(*trace_.clock_offset_ns));
    keys.AddText("displayTimeUnit", "ns");
    if (trace_.source.has_gpu_work) keys.AddNumber("schemaVersion", integer(1));
    for (const MetadataEntry& entry : trace_.metadata) {
      if (IsReservedKey(entry.name)) continue;
      piece.tally.Wrote(Item::kMetadata);
      if (entry.name == kClockKey && trace_.clock_offset_ns) continue;
      if (entry.text) {
        keys.AddText(entry.name, *entry.text);
      } else {
        entry.integer ? keys.AddNumber(entry.name, integer(*entry.integer)) : keys.AddNull(entry.name);
      }
    }
    keys.ForEachChild(keys.Build(), [&](const ArgumentTree::Node& key) {
      JsonOut(piece.bytes) << ",\n" << Quoted{key.name} << ':' << Nested{keys, key};
    });
  }

  Job& job_;
  const Trace& trace_;
  JsonLayout layout_;
  JsonFlows flows_;
};

}  // namespace

bool FitsChromeJson(const Trace& trace) {
  return trace.slices.size() > 0 || !trace.counters.empty() || !trace.sched.empty() || !trace.log.empty() ||
         std::ranges::any_of(trace.samples, FitsJsonSample);
}

void WriteChromeJson(Job& job) { ChromeJsonWriter(job).Write(); }

}  // namespace assay::convert
