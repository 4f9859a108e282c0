#include "import/chrome_json/kineto_calls.h"

#include <algorithm>
#include <utility>

#include "base/run_sort.h"

namespace assay::chrome_json {
namespace {

std::pair<int64_t, int64_t> CallOrder(const KinetoSlice& call) { return {call.ticket.correlation, call.ticket.ts}; }

}  // namespace

KinetoCalls::KinetoCalls(std::span<const KinetoRecord> records, const Trace& trace) : trace_(trace) {
  for (const Timeline& timeline : trace.timelines) {
    if (timeline.thread) Collect(records, timeline);
  }
  RunSort<KinetoSlice>(calls_, [](const KinetoSlice& a, const KinetoSlice& b) { return CallOrder(a) < CallOrder(b); });
  for (KinetoSlice& result : results_) {
    const int64_t correlation = result.record->correlation;
    const KinetoSlice* const call = Find(correlation, trace.slices.ts[result.slice.index]);
    result.ticket = {call != nullptr ? call->ticket.ts : kUnknownTime, correlation};
    if (correlation == KinetoRecord::kNone) {
      result.ticket.ts = trace.slices.ts[result.slice.index];
    } else if (call != nullptr && call->ticket.correlation == correlation) {
      result.call = call;
      calls_[call - calls_.data()].is_answered = true;
    }
  }
}

void KinetoCalls::Collect(std::span<const KinetoRecord> records, const Timeline& timeline) {
  const Slices& slices = trace_.slices;
  const Dictionary& dictionary = trace_.dictionary;
  const RowRange rows = timeline.rows;
  std::vector<SliceId> operators(rows.size());  // The innermost at or around each slice.
  for (size_t row = rows.first; row < rows.last; ++row) {
    const std::string_view category = dictionary[dictionary[slices.label[row]].category];
    SliceId& op = operators[row - rows.first];
    if (const SliceId parent = slices.parent[row]) op = operators[parent.index - rows.first];
    if (IsOperator(category)) op = SliceId::At(row);
    if (!KinetoRoleOf(category) || slices.dur[row] == kOpenDuration) continue;

    const uint64_t origin = trace_.slice_details.byte_offset[row];
    const auto record = std::ranges::lower_bound(records, origin, {}, &KinetoRecord::origin);
    if (record == records.end() || record->origin != origin) continue;
    (record->role == KinetoRecord::Role::kCall ? calls_ : results_)
        .push_back({&*record, SliceId::At(row), timeline.thread, op, nullptr, {slices.ts[row], record->correlation}});
  }
}

// Recordings that were joined repeat their ids, so of several calls the last before `near` is meant. A clock that is
// off can put the only one after it.
const KinetoSlice* KinetoCalls::Find(int64_t correlation, int64_t near) const {
  const auto after = std::ranges::upper_bound(calls_, std::pair(correlation, near), {}, CallOrder);
  const KinetoSlice* const before = after == calls_.begin() ? nullptr : &after[-1];
  if (before != nullptr && before->ticket.correlation == correlation) return before;
  return after != calls_.end() && after->ticket.correlation == correlation ? &*after : before;
}

Ticket KinetoCalls::TicketOf(int64_t correlation, int64_t near) const {
  const KinetoSlice* const call = Find(correlation, near);
  return {call != nullptr ? call->ticket.ts : kUnknownTime, correlation};
}

}  // namespace assay::chrome_json
