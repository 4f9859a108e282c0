#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>
#include <vector>

#include "analysis/view/layout.h"

namespace assay::view {

// Where the producer dropped events, by the tracks that may lack them. A loss with no time at all has no place.
class LostSpans {
 public:
  explicit LostSpans(const Trace& trace);

  // Those between two times. Spans that are under `step` apart are joined.
  std::vector<Drawing::Span> On(const LaidTrack& track, Drawing::Span window, uint64_t step) const;
  std::vector<Drawing::Span> Anywhere(uint64_t step) const;

 private:
  enum class Reach : uint8_t { kAnywhere, kEverywhere, kCpu, kSomeCpu, kProcess, kThread, kSomeThread };
  using Key = std::tuple<Reach, uint32_t, bool>;  // The last says whether it is for samples.

  void Collect(const Key& key, Drawing::Span window, uint64_t step, std::vector<Drawing::Span>& found) const;

  absl::flat_hash_map<Key, std::vector<Drawing::Span>> spans_;  // Apart, and in order.
};

}  // namespace assay::view
