#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "assay/report.h"
#include "model/trace.h"

namespace assay::convert {

// The kinds of thing in a trace. What a writer does not count as written is reported as left out.
enum class Item : uint8_t {
  kSlices,
  kSteps,
  kFlows,
  kImpliedFlows,
  kCounterValues,
  kSamples,
  kRuns,
  kThreadStates,
  kMessages,
  kKernelEvents,
  kFtraceEvents,
  kEpochs,
  kAuxStreams,
  kSpeRecords,
  kFrames,
  kDraws,
  kMetadata,
};

// The ways in which something is written, but not as it was.
enum class Change : uint8_t {
  kRenumbered,
  kEarlierName,
  kMovedTrack,
  kTrackName,
  kCategory,
  kSliceArguments,
  kThreadClock,
  kClosedSlice,
  kStepAsArgument,
  kFlowTime,
  kFlowName,
  kCounterName,
  kCounterScope,
  kRounded,
  kSampleArguments,
  kInlinedFrame,
  kWeightAsCounter,
  kSampleTime,
  kSummed,
  kRunAsSlice,
  kMessageAsSlice,
  kMessageDate,
  kGapAsIdle,
  kEndState,
};

class Tally {
 public:
  static constexpr size_t kItems = static_cast<size_t>(Item::kMetadata) + 1;
  static constexpr size_t kChanges = static_cast<size_t>(Change::kEndState) + 1;

  void Wrote(Item item, uint64_t count = 1) { written_[static_cast<size_t>(item)] += count; }
  void Note(Change change, uint64_t count = 1) { changed_[static_cast<size_t>(change)] += count; }
  void WroteAll(const Trace& trace);
  // Adds `other` to this and empties it.
  void Take(Tally& other);

  // Adds the tables "rows" and "changes", and a caveat for all that was left out or changed.
  void AddTo(const Trace& trace, Report& report) const;

  int64_t time_shift = 0;  // Added to every timestamp.

 private:
  std::array<uint64_t, kItems> written_{};
  std::array<uint64_t, kChanges> changed_{};
};

}  // namespace assay::convert
