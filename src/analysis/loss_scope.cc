#include "analysis/loss_scope.h"

#include <algorithm>

namespace assay {

bool TakesEvents(Code code, bool uses_samples) {
  switch (code) {
    case Code::kUnclosedSlice:
    case Code::kSpanUnclosed:
    case Code::kCauseUnknown:
    case Code::kCauseSelf: return false;
    case Code::kThrottled:
    case Code::kAuxLoss:
    case Code::kBadAuxData:
    case Code::kBadSample:
    case Code::kBadStack: return uses_samples;
    default: return Describe(code).severity == Severity::kError;
  }
}

LossScope::LossScope(const Selection& selection, std::span<const std::string> excused) {
  const Trace& trace = selection.trace();
  const auto counts = [&](Code code) {
    return TakesEvents(code, selection.uses_samples()) && std::ranges::count(excused, Describe(code).name) == 0;
  };
  std::vector<bool> is_placed(AllCodes().size());
  for (const Loss& loss : trace.ledger.losses) {
    is_placed[static_cast<size_t>(loss.code)] = true;
    if (!counts(loss.code) || !Overlaps(loss, selection.from(), selection.until())) continue;
    if (loss.thread) {
      if (!selection.Includes(loss.thread)) continue;
      on_thread_.try_emplace(loss.thread, loss.code);
      on_some_thread_of_.try_emplace(trace.threads[loss.thread.index].process, loss.code);
    } else if (loss.process) {
      in_process_.try_emplace(loss.process, loss.code);
    } else {
      everywhere_ = everywhere_.value_or(loss.code);
    }
    anywhere_ = anywhere_.value_or(loss.code);
  }
  for (const Finding& finding : trace.ledger.findings.all()) {
    if (!counts(finding.code) || is_placed[static_cast<size_t>(finding.code)]) continue;
    anywhere_ = everywhere_ = everywhere_.value_or(finding.code);
  }
}

std::optional<Code> LossScope::On(ProcessId process, ThreadId thread) const {
  if (everywhere_) return everywhere_;
  if (!process) return anywhere_;
  if (const auto found = in_process_.find(process); found != in_process_.end()) return found->second;
  if (const auto found = on_thread_.find(thread); found != on_thread_.end()) return found->second;
  // Any thread of a process may write to its async tracks.
  const auto found = on_some_thread_of_.find(process);
  return !thread && found != on_some_thread_of_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace assay
