#pragma once

#include <span>
#include <string_view>

#include "export/convert/json_flows.h"
#include "export/convert/json_layout.h"
#include "export/convert/json_out.h"

namespace assay::convert {

// Formats the timed events of one piece of Chrome JSON. Each starts with a comma.
class JsonEvents {
 public:
  JsonEvents(const Trace& trace, const JsonLayout& layout, const JsonFlows& flows, Piece& piece)
      : trace_(trace), layout_(layout), flows_(flows), out_(piece.bytes), tally_(piece.tally) {}

  void AddSlices(std::span<const Edge> edges);
  // Viewers follow the events of one time in the order of the file. So a finish that waits for the next slice goes
  // ahead of all slices, and the other points go after them.
  void AddFlowPoints(RowRange flows, bool is_ahead);
  void AddCounterValues(RowRange values);
  void AddMessages(RowRange messages);

 private:
  void AddOnThread(Edge edge, const Timeline& timeline);
  void AddAsync(Edge edge, const Timeline& timeline, JsonLayout::Form form);
  void AddLegacyAsync(Edge edge, const Timeline& timeline);

  // An event is a start, any further keys, and a finish.
  void Start(char phase, Label label, int64_t ts, std::string_view place);
  void StartAsync(char phase, Label label, int64_t ts, const Timeline& timeline, size_t id);
  void FinishEdge(Edge edge, bool is_whole);
  void Finish(const ArgumentTree::Node& arguments);
  void Finish(ArgSetId arguments);
  void AddThreadClock(Edge edge, bool is_whole);

  const Trace& trace_;
  const JsonLayout& layout_;
  const JsonFlows& flows_;
  JsonOut out_;
  Tally& tally_;
  ArgumentTree arguments_;
};

}  // namespace assay::convert
