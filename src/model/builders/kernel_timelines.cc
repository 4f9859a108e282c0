#include "model/builders/kernel_timelines.h"

#include <absl/container/flat_hash_map.h>

#include <tuple>
#include <utility>
#include <vector>

namespace assay {
namespace {

constexpr size_t kEventsPerBatch = 16384;

// An event's place is its row in the journal.
class KernelTimelines {
 public:
  explicit KernelTimelines(TraceBuilder& builder)
      : builder_(builder),
        trace_(builder.trace()),
        kernel_(trace_.kernel),
        batch_(builder.batch_storage()),
        is_shown_(kernel_.events.size()) {}

  void Add() {
    for (uint32_t row = 0; row < kernel_.events.size(); ++row) {
      AddEvent(row);
      if (row % kEventsPerBatch == kEventsPerBatch - 1) builder_.Append(batch_.Seal());
    }
    builder_.Append(batch_.Seal());
  }

 private:
  Identifier pid() const { return trace_.processes.front().pid; }

  LabelId LabelOf(std::string_view name, std::string_view category) {
    return trace_.dictionary.Intern(Label{trace_.dictionary.Intern(name), trace_.dictionary.Intern(category)});
  }

  LabelId ObjectLabel(ObjectId object, std::string_view category) {
    LabelId& label = object_labels_[{object, category}];
    if (!label) label = LabelOf(trace_.Describe(object), category);
    return label;
  }

  LabelId CallLabel(const KernelEvent& event, bool has_waited) {
    LabelId& label = call_labels_[{event.object, event.type, event.outcome, has_waited}];
    if (label) return label;
    KernelEvent plain = event;
    if (has_waited) plain.outcome = Outcome::kDone;
    const std::string_view wait = event.outcome == Outcome::kFailed ? " (timed out)" : " (blocked)";
    return label = LabelOf(trace_.Describe(plain).append(has_waited ? wait : ""), "kernel");
  }

  EventBatch::Slot SlotOf(ThreadId thread) {
    if (!thread) return batch_.Timeline({.kind = TimelineKind::kProcess, .process = pid()}, pid());
    return batch_.Timeline({.kind = TimelineKind::kThread, .process = pid(), .id = trace_.threads[thread.index].tid},
                           pid());
  }

  // Objects may share a name, so the key holds the object too, where it does not show.
  EventBatch::Slot SlotOf(TimelineKind kind, ObjectId object, LabelId label = {}) {
    return batch_.Timeline({.kind = kind, .label = label, .process = {object.index}}, pid());
  }

  void AddEvent(uint32_t row) {
    const KernelEvent& event = kernel_.events[row];
    const Action action = kernel_.ActionOf(event);
    if (action < Action::kOther || event.outcome == Outcome::kBlocksAgain) return;
    if (action == Action::kEnterState || action == Action::kStartInterval) return AddAsync(event, row);

    if (event.outcome == Outcome::kBlocks && event.link) {
      const KernelEvent& end = kernel_.events[event.link.index];
      batch_.Add(SlotOf(event.thread), Span{event.ts, end.ts - event.ts, CallLabel(end, true), event.link.index});
      is_shown_[event.link.index] = true;
    } else if (!is_shown_[row]) {
      batch_.Add(SlotOf(event.thread), Span{event.ts, 0, CallLabel(event, false), row});
    }
    if (event.outcome != Outcome::kDone || !event.object) return;
    if (action == Action::kReceive && event.link) AddFlow(event, row);
    if (event.value != kUnknownValue) AddLevel(event, action);
  }

  // A state lasts to the end of the trace, unless a loss may hide a change.
  void AddAsync(const KernelEvent& event, uint32_t row) {
    const bool is_state = kernel_.ActionOf(event) == Action::kEnterState;
    int64_t end = is_state && event.ts >= kernel_.whole_since ? trace_.bounds.end : event.ts;
    if (event.link) {
      end = kernel_.events[event.link.index].ts;
      is_shown_[event.link.index] = true;
    }
    const LabelId label =
        is_state ? ObjectLabel(ObjectId::At(event.value), "state") : ObjectLabel(event.object, "interval");
    batch_.Add(SlotOf(TimelineKind::kAsync, event.object), Span{event.ts, end - event.ts, label, row});
  }

  void AddFlow(const KernelEvent& receive, uint32_t row) {
    const KernelEvent& send = kernel_.events[receive.link.index];
    const LabelId label = ObjectLabel(receive.object, "kernel");
    const auto add = [&](const KernelEvent& event, uint32_t place, FlowPoint::Role role) {
      batch_.Add(SlotOf(event.thread), FlowPoint{event.ts, {row}, label, place, role, FlowPoint::Binding::kOwnSlice});
    };
    add(send, receive.link.index, FlowPoint::Role::kStart);
    add(receive, row, FlowPoint::Role::kFinish);
  }

  void AddLevel(const KernelEvent& event, Action action) {
    const ObjectKind kind = kernel_.objects[event.object.index].kind;
    const bool is_fill = HasFill(kind) && action >= Action::kSend && action <= Action::kReset;
    const bool is_heap = action == Action::kAllocate || action == Action::kFree;
    const bool is_counter = action == Action::kCount || (action == Action::kCreate && kind == ObjectKind::kCounter);
    if (!is_fill && !is_heap && !is_counter) return;
    const LabelId label = ObjectLabel(event.object, is_fill ? "fill" : is_heap ? "bytes in use" : "");
    batch_.Add(SlotOf(TimelineKind::kCounter, event.object, label),
               CounterPoint{event.ts, {Number::Kind::kSigned, static_cast<uint64_t>(event.value)}});
  }

  TraceBuilder& builder_;
  Trace& trace_;
  const Kernel& kernel_;
  EventBatch batch_;
  std::vector<bool> is_shown_;  // As the end of an earlier event's slice.
  absl::flat_hash_map<std::pair<ObjectId, std::string_view>, LabelId> object_labels_;
  absl::flat_hash_map<std::tuple<ObjectId, uint16_t, Outcome, bool>, LabelId> call_labels_;
};

}  // namespace

Trace FinishWithKernelTimelines(TraceBuilder&& builder) {
  KernelTimelines(builder).Add();
  Trace trace = std::move(builder).Finish();
  SliceDetails& details = trace.slice_details;
  for (size_t slice = 0; slice < details.byte_offset.size(); ++slice) {
    const uint64_t row = details.byte_offset[slice];
    details.arguments[slice] = trace.kernel.arguments[row];
    details.byte_offset[slice] = trace.kernel.byte_offsets[row];
  }
  return trace;
}

}  // namespace assay
