#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// An error means that data is lost or contradicts itself. A warning means that it is odd, but all of it was kept.
enum class Severity : uint8_t { kError, kWarning };

// In the order of reports: causes before their effects, errors before warnings.
enum class Code : uint8_t {
  kUnbalancedLedger,
  kCorruptCompression,
  kTruncated,
  kMalformed,
  kRecordUndecodable,
  kProducerLoss,
  kEventsDropped,
  kProducerError,
  kAuxLoss,
  kBadAuxData,
  kLostState,
  kUnreadableInput,
  kBadRecord,
  kBadTimestamp,
  kBadDuration,
  kBadCounterValue,
  kBadSample,
  kBadStack,
  kLostTiming,
  kEndWithoutBegin,
  kStepWithoutBegin,
  kEndNameMismatch,
  kUnclosedSlice,
  kSeqNotIncreasing,
  kSeqDuplicate,
  kCauseUnknown,
  kCauseSelf,
  kBeginWithoutSpanId,
  kEndWithoutSpanId,
  kSpanUnclosed,
  kSpanNegative,
  kSummaryMissing,
  kSummaryMisplaced,
  kSummaryMismatch,
  kSpanKindMismatch,
  kBadConfidence,
  kTimeReversed,
  kUnknownVariant,
  kTrailingBytes,
  kEffectBeforeCause,
  kDependencyCycle,
  kLaunchWithoutKernel,
  kUnfinishedRecording,
  kIncompleteCall,
  kRestartedRecording,
  kProducerWarning,
  kUnknownEvent,
  kUnresolvedText,
  kClockMismatch,
  kUnrelatedClocks,
  kUndescribedTrack,
  kSkippedInput,
  kThrottled,
  kAuxCollision,
  kAuxSnapshot,
  kAuxUndecoded,
  kMismatchedBinary,
  kMissingBinary,
  kUnverifiedBinary,
  kBadSymbols,
  kIncompleteStacks,
  kUnpairedSwitches,
  kProducerDiscarded,
  kCrossingSlices,
  kFlowWithoutStart,
  kFlowWithoutEnd,
  kFlowWithoutSlice,
  kMultipleDocuments,
  kUnclosedArray,
  kLooseSyntax,
  kInvalidText,
  kInvalidEscape,
  kNonFiniteNumber,
  kOddArguments,
  kStrayText,
};

struct CodeInfo {
  Code code;
  std::string_view name;  // Public, and never changed.
  Severity severity;
  std::string_view meaning;
  bool limits_samples = false;  // A warning that results about samples repeat.
};

std::span<const CodeInfo> AllCodes();
const CodeInfo& Describe(Code code);
std::optional<Code> FindCode(std::string_view name);
std::string_view SeverityName(Severity severity);
// Its losses are records that the producer dropped.
inline bool IsProducerLoss(Code code) { return code == Code::kProducerLoss || code == Code::kEventsDropped; }

struct Place {
  std::optional<uint64_t> offset;  // Into the input, after decompression.
  std::optional<int64_t> ts;
  std::optional<uint64_t> line;    // From 1.
  std::optional<uint64_t> record;  // From 0, in a format whose records are numbered.
  std::optional<uint64_t> seq;
};

struct Occurrence {
  Place place;
  std::string detail;
  std::string input;  // In a merged trace, the label of the one that the place is in.

  std::string Text() const { return input.empty() ? detail : input + ": " + detail; }
};

// All the occurrences of one code: their number, and the first few in the input.
struct Finding {
  Code code;
  uint64_t count = 0;
  std::vector<Occurrence> first;

  // What the code means, and the first case of it.
  std::string Message() const;
};

// Threads each fill their own and merge them. The outcome does not depend on how the work was divided.
class Findings {
 public:
  static constexpr size_t kKept = 5;

  // `describe` returns the detail, and runs only for an occurrence that is kept.
  template <class Describer>
  void Add(Code code, const Place& place, const Describer& describe) {
    Finding& finding = Entry(code);
    ++finding.count;
    if (WouldKeep(finding, place)) Keep(finding, {place, std::string(describe())});
  }

  // Empties `other`. `complete` may add to the place of each occurrence that is kept.
  template <class Completer>
  void Take(Findings& other, const Completer& complete) {
    for (Finding& theirs : other.findings_) {
      Finding& ours = Entry(theirs.code);
      ours.count += theirs.count;
      for (Occurrence& occurrence : theirs.first) {
        if (!WouldKeep(ours, occurrence.place)) continue;
        complete(occurrence.place);
        Keep(ours, std::move(occurrence));
      }
    }
    other.findings_.clear();
  }

  void Take(Findings& other) {
    Take(other, [](const Place&) {});
  }

  // From a later input, so that its occurrences follow those that are kept.
  void Append(const Finding& finding);

  // In the order of the codes.
  std::span<const Finding> all() const { return findings_; }
  uint64_t Count(Code code) const;
  Findings Only(std::initializer_list<Code> codes) const;

 private:
  Finding& Entry(Code code);
  static bool WouldKeep(const Finding& finding, const Place& place);
  static void Keep(Finding& finding, Occurrence occurrence);

  std::vector<Finding> findings_;
};

}  // namespace assay
