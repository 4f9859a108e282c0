#include <algorithm>
#include <optional>

#include "export/convert/perfetto_events.h"
#include "export/convert/perfetto_parts.h"
#include "export/convert/writers.h"

namespace assay::convert {
namespace {

class PerfettoWriter {
 public:
  explicit PerfettoWriter(Job& job)
      : job_(job), trace_(job.trace), layout_(trace_, job.tally), flows_(trace_, job.workers) {}

  void Write() {
    job_.WriteInOrder([&](Piece& piece) {
      PacketSequence packets(piece, layout_.time_shift());
      AddClocks(packets, piece.tally);
    });
    layout_.WriteDescriptors(job_);
    WriteMetadata();
    WriteFtraceScheduling(job_, layout_);
    const size_t flows = trace_.flows.size();
    job_.WriteRanges(flows, [&](RowRange rows, Piece& piece) { Events(piece).AddFlowPoints(rows, true); });
    WriteSlices();
    job_.WriteRanges(flows, [&](RowRange rows, Piece& piece) { Events(piece).AddFlowPoints(rows, false); });
    job_.WriteRanges(trace_.counters.size(),
                     [&](RowRange rows, Piece& piece) { Events(piece).AddCounterValues(rows); });
    WritePerfSamples(job_, layout_);
    job_.WriteRanges(trace_.log.size(), [&](RowRange rows, Piece& piece) { AddMessages(rows, piece); });
  }

 private:
  PerfettoEvents Events(Piece& piece) const { return {trace_, layout_, flows_, piece}; }

  // What a clock reads at `ts`, if that is known and Perfetto can hold it.
  static std::optional<uint64_t> Reading(std::optional<int64_t> at_zero, int64_t ts) {
    const Int128 reading = at_zero ? Int128{*at_zero} + ts : -1;
    return reading >= 0 && reading < kEndOfTime ? std::optional(static_cast<uint64_t>(reading)) : std::nullopt;
  }

  // The trace's own time is the boot clock, which ftrace events are taken to be in.
  void AddClocks(PacketSequence& packets, Tally& tally) {
    using namespace perfetto::clock;
    const int64_t ts = std::max<int64_t>(layout_.earliest(), 0);
    wall_clock_ = Reading(trace_.clock_offset_ns, layout_.earliest()) ? trace_.clock_offset_ns : std::nullopt;
    if (!wall_clock_ && !trace_.log.empty()) {
      wall_clock_ = layout_.time_shift();
      tally.Note(Change::kMessageDate, trace_.log.size());
    }
    const bool is_shifted = layout_.time_shift() != 0;
    if (!is_shifted && !wall_clock_ && !trace_.clocks.monotonic && !trace_.clocks.monotonic_raw) return;
    packets.Add(std::nullopt, perfetto::trace_packet::kClockSnapshot, [&](Message& snapshot) {
      const auto add = [&](uint32_t id, std::optional<int64_t> at_zero) {
        const std::optional<uint64_t> reading = Reading(at_zero, ts);
        if (!reading) return;
        Message entry(snapshot, perfetto::clock_snapshot::kClocks);
        entry.add_uint32(kId, id);
        entry.add_uint64(kTimestamp, *reading);
      };
      add(kBoottime, layout_.time_shift());
      if (is_shifted) add(kUnshifted, 0);
      add(kRealtime, wall_clock_);
      add(kMonotonic, trace_.clocks.monotonic);
      add(kMonotonicRaw, trace_.clocks.monotonic_raw);
      snapshot.add_uint32(perfetto::clock_snapshot::kPrimaryTraceClock, kBoottime);
    });
  }

  void WriteMetadata() {
    using namespace perfetto::chrome_metadata;
    const auto add = [&](PacketSequence& packets, const MetadataEntry& entry) {
      packets.Add(layout_.earliest(), perfetto::trace_packet::kChromeEvents, [&](Message& bundle) {
        Message out(bundle, perfetto::chrome_event_bundle::kMetadata);
        // Readers put this prefix back.
        AddText(out, kName, std::string_view(entry.name).substr(entry.name.starts_with("cr-") ? 3 : 0));
        if (entry.text) return AddText(out, kString, *entry.text);
        entry.integer ? out.add_int64(kInt, *entry.integer) : AddText(out, kJson, "null");
      });
    };
    job_.WriteInOrder([&](Piece& piece) {
      PacketSequence packets(piece, layout_.time_shift());
      for (const MetadataEntry& entry : trace_.metadata) add(packets, entry);
      piece.tally.Wrote(Item::kMetadata, trace_.metadata.size());
    });
  }

  void WriteSlices() {
    EdgeCursor cursor(trace_, {0, trace_.slices.size()});
    std::span<const Edge> held_back = flows_.held_back();
    const auto next = [&]() -> std::optional<Edge> {
      while (const std::optional<Edge> edge = cursor.Next()) {
        if (!flows_.IsHeldBack(*edge)) return edge;
      }
      if (held_back.empty()) return std::nullopt;
      return std::exchange(held_back, held_back.subspan(1)).front();
    };
    job_.WriteEdges(next, [&](std::span<const Edge> edges, Piece& piece) { Events(piece).AddSlices(edges); });
  }

  // As Android's log, the one kind of message that is not also a slice. Its times are those of the wall clock.
  void AddMessages(RowRange rows, Piece& piece) const {
    using namespace perfetto::android_log::event;
    PacketSequence packets(piece, layout_.time_shift());
    for (const LogMessage& message : std::span(trace_.log).subspan(rows.first, rows.size())) {
      packets.Add(message.ts, perfetto::trace_packet::kAndroidLog, [&](Message& log) {
        Message event(log, perfetto::android_log::kEvents);
        if (message.thread) {
          event.add_int32(kPid, layout_.Pid(message.thread));
          event.add_int64(kTid, layout_.Tid(message.thread));
        }
        event.add_uint64(kTimestamp, static_cast<uint64_t>(message.ts) + *wall_clock_);
        if (message.channel) AddText(event, kTag, trace_.dictionary[message.channel]);
        AddText(event, kMessage, trace_.dictionary[message.text]);
      });
    }
    piece.tally.Wrote(Item::kMessages, rows.size());
  }

  Job& job_;
  const Trace& trace_;
  PerfettoLayout layout_;
  PerfettoFlows flows_;
  std::optional<int64_t> wall_clock_;  // At time 0.
};

}  // namespace

bool FitsPerfetto(const Trace& trace) {
  return trace.slices.size() > 0 || !trace.counters.empty() || !trace.log.empty() ||
         std::ranges::any_of(trace.sched, FitsFtrace) || std::ranges::any_of(trace.samples, FitsPerfSample);
}

void WritePerfetto(Job& job) { PerfettoWriter(job).Write(); }

}  // namespace assay::convert
