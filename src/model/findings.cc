#include "model/findings.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace assay {
namespace {

using enum Code;
using enum Severity;

constexpr auto kCodes = std::to_array<CodeInfo>({
    {kUnbalancedLedger, "unbalanced_ledger", kError, "Assay's own accounts do not add up; please report this"},
    {kCorruptCompression, "corrupt_compression", kError, "the compressed stream is damaged"},
    {kTruncated, "truncated", kError, "the file is cut short"},
    {kMalformed, "malformed", kError, "bytes that cannot be parsed"},
    {kRecordUndecodable, "record_undecodable", kError, "a record cannot be read"},
    {kProducerLoss, "producer_loss", kError, "the producer says that it lost events"},
    {kEventsDropped, "events_dropped", kError, "the summary says that events were dropped"},
    {kProducerError, "producer_error", kError, "the producer says that it stopped on an error"},
    {kAuxLoss, "aux_loss", kError, "a part of the hardware trace is missing"},
    {kBadAuxData, "bad_aux_data", kError, "a part of the hardware trace cannot be decoded"},
    {kLostState, "lost_state", kError, "a record depends on earlier ones that are missing"},
    {kUnreadableInput, "unreadable_input", kError, "one of several inputs cannot be read"},
    {kBadRecord, "bad_record", kError, "a record lacks what its kind needs"},
    {kBadTimestamp, "bad_timestamp", kError, "a timestamp is missing, not a number or out of range"},
    {kBadDuration, "bad_duration", kError, "a duration is negative, not a number or out of range"},
    {kBadCounterValue, "bad_counter_value", kError, "a counter's value is not a number"},
    {kBadSample, "bad_sample", kError, "a sample is unreadable or has lost its time"},
    {kBadStack, "bad_stack", kError, "a stack's frames are missing, ambiguous or circular"},
    {kLostTiming, "lost_timing", kError, "the producer wrote zeros for an event's times"},
    {kEndWithoutBegin, "end_without_begin", kError, "an end has no begin"},
    {kStepWithoutBegin, "step_without_begin", kError, "a step of an async slice has no begin"},
    {kEndNameMismatch, "end_name_mismatch", kError, "an end names another slice than the one it closes"},
    {kUnclosedSlice, "unclosed_slice", kError, "a slice never ends"},
    {kSeqNotIncreasing, "seq_not_increasing", kError, "an event's seq is not above that of the one before"},
    {kSeqDuplicate, "seq_duplicate", kError, "a seq is used again"},
    {kCauseUnknown, "cause_unknown", kError, "a cause is no earlier event"},
    {kCauseSelf, "cause_self", kError, "an event is its own cause"},
    {kBeginWithoutSpanId, "begin_without_span_id", kError, "a begin has no span id"},
    {kEndWithoutSpanId, "end_without_span_id", kError, "an end has no span id"},
    {kSpanUnclosed, "span_unclosed", kError, "a span never ends"},
    {kSpanNegative, "span_negative", kError, "a span ends before it begins"},
    {kSummaryMissing, "summary_missing", kWarning, "there is no summary, so the file may be cut between records"},
    {kSummaryMisplaced, "summary_misplaced", kWarning, "a summary is not the last record"},
    {kSummaryMismatch, "summary_mismatch", kWarning, "the summary disagrees with the records"},
    {kSpanKindMismatch, "span_kind_mismatch", kWarning, "an end is of another kind than its begin"},
    {kBadConfidence, "bad_confidence", kWarning, "a confidence is not between 0 and 1"},
    {kTimeReversed, "time_reversed", kWarning, "time goes back on a thread, or between markers or counter values"},
    {kUnknownVariant, "unknown_variant", kWarning, "an event has a scope, kind, phase or payload that is not known"},
    {kTrailingBytes, "trailing_bytes", kWarning, "a record has bytes after its last field"},
    {kEffectBeforeCause, "effect_before_cause", kWarning, "an effect is earlier than its cause"},
    {kDependencyCycle, "dependency_cycle", kWarning, "dependencies form a cycle"},
    {kLaunchWithoutKernel, "launch_without_kernel", kWarning, "a launch has no kernel in the trace"},
    {kUnfinishedRecording, "unfinished_recording", kWarning, "the recorder did not close the file", true},
    {kIncompleteCall, "incomplete_call", kWarning, "a call never returned, so its results are not known"},
    {kRestartedRecording, "restarted_recording", kWarning, "recording stopped and started again"},
    {kProducerWarning, "producer_warning", kWarning, "the producer left a warning"},
    {kUnknownEvent, "unknown_event", kWarning, "an event is of no known kind, and was skipped"},
    {kUnresolvedText, "unresolved_text", kWarning, "a message refers to text that is not in the trace"},
    {kClockMismatch, "clock_mismatch", kWarning, "the trace's times disagree with each other"},
    {kUnrelatedClocks, "unrelated_clocks", kWarning, "nothing relates one clock to another, so times are as written"},
    {kUndescribedTrack, "undescribed_track", kWarning, "events are on a track that is never described"},
    {kSkippedInput, "skipped_input", kWarning, "a file in a folder or archive is no trace, and was left out"},
    {kThrottled, "throttled", kWarning, "the kernel paused sampling for a while"},
    {kAuxCollision, "aux_collision", kWarning, "the hardware was too busy to take some samples"},
    {kAuxSnapshot, "aux_snapshot", kWarning, "the hardware trace is in snapshots, not continuous", true},
    {kAuxUndecoded, "aux_undecoded", kWarning, "a hardware trace was not decoded in full", true},
    {kMismatchedBinary, "mismatched_binary", kWarning, "a binary is not the one that was recorded", true},
    {kMissingBinary, "missing_binary", kWarning, "a binary or its symbols were not found"},
    {kUnverifiedBinary, "unverified_binary", kWarning, "names come from a file that cannot be checked", true},
    {kBadSymbols, "bad_symbols", kWarning, "a list of symbols has lines that cannot be read"},
    {kIncompleteStacks, "incomplete_stacks", kWarning, "stacks could not be unwound to their roots", true},
    {kUnpairedSwitches, "unpaired_switches", kWarning, "runs on a CPU lack their start or end, and are left out"},
    {kProducerDiscarded, "producer_discarded", kWarning, "the producer left out records on purpose"},
    {kCrossingSlices, "crossing_slices", kWarning, "a slice starts inside another and ends after it"},
    {kFlowWithoutStart, "flow_without_start", kWarning, "a flow has no start"},
    {kFlowWithoutEnd, "flow_without_end", kWarning, "a flow has no end"},
    {kFlowWithoutSlice, "flow_without_slice", kWarning, "a flow event has no slice to attach to"},
    {kMultipleDocuments, "multiple_documents", kWarning, "a further trace follows in the same file"},
    {kUnclosedArray, "unclosed_array", kWarning, "the event array is never closed"},
    {kLooseSyntax, "loose_syntax", kWarning, "a comma is missing or out of place"},
    {kInvalidText, "invalid_text", kWarning, "text has raw control characters, or is not Unicode"},
    {kInvalidEscape, "invalid_escape", kWarning, "a backslash starts no escape, and was kept as text"},
    {kNonFiniteNumber, "non_finite_number", kWarning, "a bare inf or nan"},
    {kOddArguments, "odd_arguments", kWarning, "an event's arguments are not an object"},
    {kStrayText, "stray_text", kWarning, "console text is mixed into a binary stream"},
});

constexpr bool IsIndexedByCode() {
  for (size_t index = 0; index < kCodes.size(); ++index) {
    if (static_cast<size_t>(kCodes[index].code) != index) return false;
  }
  return true;
}
static_assert(IsIndexedByCode());

uint64_t Rank(const Place& place) { return place.offset.value_or(std::numeric_limits<uint64_t>::max()); }

}  // namespace

std::span<const CodeInfo> AllCodes() { return kCodes; }

const CodeInfo& Describe(Code code) { return kCodes.at(static_cast<size_t>(code)); }

std::string_view SeverityName(Severity severity) { return severity == kError ? "error" : "warning"; }

std::optional<Code> FindCode(std::string_view name) {
  const auto found = std::ranges::find(AllCodes(), name, &CodeInfo::name);
  return found != AllCodes().end() ? std::optional(found->code) : std::nullopt;
}

std::string Finding::Message() const { return std::string(Describe(code).meaning) + ": " + first.front().Text(); }

uint64_t Findings::Count(Code code) const {
  for (const Finding& finding : findings_) {
    if (finding.code == code) return finding.count;
  }
  return 0;
}

Findings Findings::Only(std::initializer_list<Code> codes) const {
  Findings some = *this;
  std::erase_if(some.findings_, [&](const Finding& each) { return std::ranges::count(codes, each.code) == 0; });
  return some;
}

void Findings::Append(const Finding& finding) {
  Finding& ours = Entry(finding.code);
  ours.count += finding.count;
  ours.first.insert(ours.first.end(), finding.first.begin(), finding.first.end());
  ours.first.resize(std::min(ours.first.size(), kKept));
}

Finding& Findings::Entry(Code code) {
  const auto at =
      std::find_if(findings_.begin(), findings_.end(), [&](const Finding& each) { return each.code >= code; });
  return at != findings_.end() && at->code == code ? *at : *findings_.insert(at, {.code = code});
}

bool Findings::WouldKeep(const Finding& finding, const Place& place) {
  return finding.first.size() < kKept || Rank(place) < Rank(finding.first.back().place);
}

void Findings::Keep(Finding& finding, Occurrence occurrence) {
  const auto later = std::find_if(finding.first.begin(), finding.first.end(),
                                  [&](const Occurrence& each) { return Rank(each.place) > Rank(occurrence.place); });
  finding.first.insert(later, std::move(occurrence));
  if (finding.first.size() > kKept) finding.first.pop_back();
}

}  // namespace assay
