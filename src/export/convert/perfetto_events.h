#pragma once

#include <span>

#include "export/convert/perfetto_flows.h"
#include "export/convert/perfetto_layout.h"
#include "export/convert/perfetto_packets.h"

namespace assay::convert {

// Formats the track events of one piece of a Perfetto trace.
class PerfettoEvents {
 public:
  PerfettoEvents(const Trace& trace, const PerfettoLayout& layout, const PerfettoFlows& flows, Piece& piece)
      : trace_(trace), layout_(layout), flows_(flows), packets_(piece, layout.time_shift()), tally_(piece.tally) {}

  void AddSlices(std::span<const Edge> edges);
  // A finish that waits for the next slice goes ahead of all slices, and the other points go after them.
  void AddFlowPoints(RowRange flows, bool is_ahead);
  void AddCounterValues(RowRange values);

 private:
  void AddBegin(Message& event, size_t row);
  void AddFlowPoint(size_t flow, bool is_finish);
  void AddLabel(Message& event, LabelId label);
  void AddArguments(Message& event, ArgSetId arguments);
  void AddSteps(Message& event, std::span<const SliceStep> steps);
  void AddThreadClock(Message& event, Edge edge);

  const Trace& trace_;
  const PerfettoLayout& layout_;
  const PerfettoFlows& flows_;
  PacketSequence packets_;
  Tally& tally_;
  ArgumentTree arguments_;
  absl::flat_hash_map<LabelId, std::pair<uint64_t, uint64_t>> labels_;  // The ids of the name and the category.
};

}  // namespace assay::convert
