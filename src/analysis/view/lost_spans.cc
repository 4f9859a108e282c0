#include "analysis/view/lost_spans.h"

#include <algorithm>

#include "analysis/loss_scope.h"

namespace assay::view {
namespace {

void Join(std::vector<Drawing::Span>& spans, uint64_t step) {
  std::ranges::sort(spans, {}, &Drawing::Span::start);
  size_t kept = 0;
  for (const Drawing::Span& span : spans) {
    if (kept > 0 && span.start <= SaturatedSum(spans[kept - 1].end, step)) {
      spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

}  // namespace

LostSpans::LostSpans(const Trace& trace) {
  for (const Loss& loss : trace.ledger.losses) {
    if (!loss.from && !loss.until) continue;
    const int64_t start = loss.from.value_or(kUnknownTime);
    const Drawing::Span span = {start, std::max(start, loss.until.value_or(kEndOfTime))};
    spans_[{Reach::kAnywhere, 0, true}].push_back(span);
    for (const bool of_samples : {false, true}) {
      if (!TakesEvents(loss.code, of_samples)) continue;
      const auto add = [&](Reach reach, uint32_t id) { spans_[{reach, id, of_samples}].push_back(span); };
      if (loss.thread) {
        add(Reach::kThread, loss.thread.index);
        add(Reach::kSomeThread, trace.threads[loss.thread.index].process.index);
      } else if (loss.process) {
        add(Reach::kProcess, loss.process.index);
      } else if (loss.cpu) {
        add(Reach::kCpu, loss.cpu.index);
        add(Reach::kSomeCpu, 0);
      } else {
        add(Reach::kEverywhere, 0);
      }
    }
  }
  for (auto& [key, spans] : spans_) Join(spans, 0);
}

void LostSpans::Collect(const Key& key, Drawing::Span window, uint64_t step, std::vector<Drawing::Span>& found) const {
  const auto entry = spans_.find(key);
  if (entry == spans_.end()) return;
  const auto end = entry->second.end();
  auto at = std::ranges::lower_bound(entry->second, window.start, {}, &Drawing::Span::end);
  while (at != end && at->start <= window.end) {
    const auto next = std::ranges::upper_bound(at + 1, end, SaturatedSum(at->end, step), {}, &Drawing::Span::start);
    found.push_back({at->start, next[-1].end});
    at = next;
  }
}

std::vector<Drawing::Span> LostSpans::On(const LaidTrack& track, Drawing::Span window, uint64_t step) const {
  std::vector<Drawing::Span> found;
  const auto add = [&](Reach reach, uint32_t id) {
    Collect({reach, id, track.kind == TrackKind::kSamples}, window, step, found);
  };
  add(Reach::kEverywhere, 0);
  // A thread may have been on any CPU, and any thread may write to its process's other tracks.
  add(track.cpu ? Reach::kCpu : Reach::kSomeCpu, track.cpu ? track.cpu.index : 0);
  if (track.process) add(Reach::kProcess, track.process.index);
  add(track.thread ? Reach::kThread : Reach::kSomeThread, track.thread ? track.thread.index : track.process.index);
  Join(found, step);
  return found;
}

std::vector<Drawing::Span> LostSpans::Anywhere(uint64_t step) const {
  std::vector<Drawing::Span> found;
  Collect({Reach::kAnywhere, 0, true}, {kUnknownTime, kEndOfTime}, step, found);
  return found;
}

}  // namespace assay::view
