#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/workers.h"
#include "model/builders/timeline_rows.h"

namespace assay {

struct BoundFlowPoint {
  int64_t ts;
  Identifier id;
  uint64_t origin;
  LabelId label;
  SliceId slice;
  FlowPoint::Role role;
  FlowPoint::Binding binding;
  bool is_id_a_number;
  Id<BoundFlowPoint> source;  // The point that leads here, once linked.
};

// Puts a timeline's flow points in `out`, each with its slice. The slices must be in order.
void BindFlowPoints(std::span<const Run> runs, const TimelineRows& rows, std::span<BoundFlowPoint> out);

// Sets each point's source by following every flow through time, and reports the loose ends.
void LinkFlowPoints(std::span<BoundFlowPoint> points, const Dictionary& dictionary, const Workers& workers,
                    Findings& findings);

}  // namespace assay
