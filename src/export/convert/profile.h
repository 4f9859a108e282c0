#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "export/convert/tally.h"
#include "model/trace.h"

namespace assay::convert {

// What a profile is made from: the slices of some timelines, or the samples of some kinds.
struct Profile {
  bool Includes(const Sample& sample) const { return std::ranges::find(events, sample.event) != events.end(); }
  int64_t WeightOf(const Sample& sample) const { return counts_samples ? 1 : sample.weight; }
  // As pprof spells it: "nanoseconds", "bytes", "count".
  std::string_view UnitOf(const Trace& trace, StringId event) const;
  // Whether any of it takes time, or weighs anything.
  bool HasWeight(const Trace& trace) const;

  std::vector<TimelineId> timelines;
  std::vector<StringId> events;
  StringId default_event;
  bool counts_samples = false;
};

// As in flame graphs.
inline std::string_view FrameName(const Trace& trace, StringId name) {
  return trace.dictionary[name].empty() ? "(unnamed)" : trace.dictionary[name];
}

// Every kind that has samples: those that the producer lists in its order, and then the others by name.
std::vector<StringId> SampleKinds(const Trace& trace);

// Counts its slices as written, without what no profile holds.
void CountProfileSlices(const Trace& trace, const Profile& profile, Tally& tally);
// Counts all of it, for a format that has one sum for each stack.
void CountSums(const Trace& trace, const Profile& profile, Tally& tally);

}  // namespace assay::convert
