#include "model/builders/causal_timelines.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

namespace assay {
namespace {

constexpr size_t kCausalRowsPerTask = 16384;

// An event's origin is its row in the journal.
SealedBatch SealCausalEvents(const Trace& trace, RowRange rows, const CausalDetails& details, EventBatch& batch,
                             Column<uint64_t>& offsets) {
  absl::flat_hash_map<ThreadId, EventBatch::Slot> slots;
  std::deque<std::string> arguments;
  for (size_t row = rows.first; row < rows.last; ++row) {
    const CausalEvent& event = trace.causality.events[row];
    const auto [slot, is_new] = slots.try_emplace(event.thread);
    if (is_new) {
      const Thread& thread = trace.threads[event.thread.index];
      const Identifier pid = trace.processes[thread.process.index].pid;
      slot->second = batch.Timeline({.kind = TimelineKind::kThread, .process = pid, .id = thread.tid}, pid);
    }
    batch.Add(slot->second, Span{event.ts, event.dur(), {event.label}, static_cast<uint32_t>(row)});
    if (!batch.wants_details()) continue;
    offsets[row] = details(row, arguments.emplace_back());
    batch.Add(RecordDetail{row, arguments.back()});
  }
  return batch.Seal();
}

void AddCausalFlows(const Workers& workers, Trace& trace) {
  const Causality& causality = trace.causality;
  const LabelId label = trace.dictionary.Intern(Label{trace.dictionary.Intern("cause")});
  trace.flows = Column<Flow>(causality.causes.size());
  workers.ForEachRange(causality.causes.size(), kCausalRowsPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
    for (size_t row = first; row < last; ++row) {
      const auto [from, to] = causality.causes[row];
      trace.flows[row] = {causality.slices[from.event()], causality.slices[to.event()], causality.TimeOf(from),
                          causality.TimeOf(to), label};
    }
  });
}

}  // namespace

Trace FinishWithCausalTimelines(TraceBuilder&& builder, const Workers& workers, const CausalDetails& details) {
  const size_t events = builder.trace().causality.events.size();
  Column<uint64_t> offsets(builder.trace().has_details ? events : 0);
  std::vector<SealedBatch> sealed((events + kCausalRowsPerTask - 1) / kCausalRowsPerTask);
  std::vector<EventBatch> batches;
  while (batches.size() < workers.size()) batches.emplace_back(builder.batch_storage());
  workers.ForEachRange(events, kCausalRowsPerTask, [&](size_t first, size_t last, size_t worker) {
    sealed[first / kCausalRowsPerTask] =
        SealCausalEvents(builder.trace(), {first, last}, details, batches[worker], offsets);
  });
  for (SealedBatch& batch : sealed) builder.Append(std::move(batch));

  Trace trace = std::move(builder).Finish({.are_spans_checked = true, .keeps_origins = true});
  Column<uint64_t>& origins = trace.slice_details.byte_offset;
  trace.causality.slices = Column<SliceId>(events);
  for (size_t slice = 0; slice < events; ++slice) {
    trace.causality.slices[origins[slice]] = SliceId::At(slice);
    if (trace.has_details) origins[slice] = offsets[origins[slice]];
  }
  if (!trace.has_details) origins = {};
  AddCausalFlows(workers, trace);
  return trace;
}

}  // namespace assay
