#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/run_sort.h"
#include "base/text.h"
#include "base/units.h"
#include "import/chrome_json/kineto_flows.h"

namespace assay::chrome_json {
namespace {

bool NameHas(const Trace& trace, SliceId slice, const char* part) {
  return trace.dictionary[trace.SliceName(slice.index)].find(part) != std::string_view::npos;
}

// Plays the host's calls in their order, and keeps for each stream the work that must end for it to be drained.
class StreamQueues {
 public:
  StreamQueues(const KinetoCalls& calls, const FlowLabels& labels, Trace& trace)
      : calls_(calls), trace_(trace), slices_(trace.slices), labels_(labels) {}

  void Play() {
    std::vector<const KinetoSlice*> order;
    for (const KinetoSlice& call : calls_.calls()) {
      if (!call.is_answered) order.push_back(&call);
    }
    for (const KinetoSlice& result : calls_.results()) {
      if (slices_.ts[result.slice.index] >= trace_.bounds.start) order.push_back(&result);
    }
    RunSort<const KinetoSlice*>(order, [&](const KinetoSlice* a, const KinetoSlice* b) {
      return std::pair(a->ticket, slices_.ts[a->slice.index]) < std::pair(b->ticket, slices_.ts[b->slice.index]);
    });
    for (const KinetoSlice* const each : order) {
      switch (each->record->role) {
        case KinetoRecord::Role::kCall: PlayBareCall(*each); break;
        case KinetoRecord::Role::kWait: PlayWait(*each); break;
        default: PlayWork(*each);
      }
    }
  }

 private:
  using Work = const KinetoSlice*;
  using History = std::vector<std::pair<Ticket, Work>>;

  struct Queue {
    // From each ticket on, the last work to end of all that the stream has or waits for.
    History history;

    Work last() const { return history.empty() ? nullptr : history.back().second; }
  };

  static constexpr size_t kMostGuessedStreams = 64;
  // CUDA blocks launches at about 1,000, and sooner if their arguments are large.
  static constexpr ptrdiff_t kShortestFullQueue = 512;

  int64_t EndOf(Work work) const { return work == nullptr ? kUnknownTime : slices_.end(work->slice.index); }
  History::const_iterator FirstPending(const Queue& queue, int64_t ts) const {
    return std::ranges::upper_bound(queue.history, ts, {}, [&](const auto& each) { return EndOf(each.second); });
  }
  Work Later(Work a, Work b) const { return EndOf(a) > EndOf(b) ? a : b; }

  void PlayWork(const KinetoSlice& work) {
    // Work that names no stream has its thread for one, under a number that no stream has.
    const bool has_stream = work.record->stream != KinetoRecord::kNone;
    Queue& queue = queues_[{work.record->device, has_stream ? work.record->stream : -2 - int64_t{work.thread.index}}];
    const int64_t start = slices_.ts[work.slice.index];
    const Work before = queue.last();
    if (before != nullptr && before->thread != work.thread)
      AddFlow(before->slice, EndOf(before), work.slice, start, labels_.stream_wait);
    GuessStreamWait(work, queue);
    queue.history.emplace_back(work.ticket, Later(before, &work));
    Work& on_device = last_by_device_[work.record->device];
    on_device = Later(on_device, &work);
    if (std::ranges::find(recent_, &queue) == recent_.end()) {
      if (recent_.size() == kMostGuessedStreams) recent_.erase(recent_.begin());
      recent_.push_back(&queue);
    }
    if (work.call == nullptr) return;
    AddLaunch(work, before);
    GuessFullQueue(work.call->slice, queue);
  }

  // A slow launch onto a long queue, which returns just after earlier work ends, was waiting for room. Otherwise a
  // host that is far ahead of its GPU would look like the bottleneck. A graph's launch is slow in any case.
  void GuessFullQueue(SliceId call, const Queue& queue) {
    const int64_t returned = slices_.end(call.index);
    if (slices_.dur[call.index] < kLongestKernelGap || NameHas(trace_, call, "Graph")) return;
    const auto pending = FirstPending(queue, returned);
    if (pending == queue.history.begin() || queue.history.end() - pending < kShortestFullQueue) return;
    const Work freed = pending[-1].second;
    if (__int128_t{returned} - EndOf(freed) >= kLongestKernelGap) return;
    AddFlow(freed->slice, EndOf(freed), call, returned, labels_.full_queue);
    ++trace_.gpu.full_queue_waits;
  }

  // Work that starts late, after a call that made some stream wait, is taken to have waited for the work that ended
  // just before it. A graph's nodes need no such call, and work from before the recording cannot show it.
  void GuessStreamWait(const KinetoSlice& work, const Queue& own) {
    const int64_t start = slices_.ts[work.slice.index];
    const auto is_just_before = [&](int64_t ts) { return __int128_t{start} - ts < kLongestKernelGap; };
    if (is_just_before(EndOf(own.last())) || is_just_before(EndOf(work.call))) return;
    const bool follows_wait = own.history.empty() ? bare_wait_.has_value() : own.history.back().first < bare_wait_;
    Work awaited = nullptr;
    for (const Queue* const queue : recent_) {
      const auto after = FirstPending(*queue, start);
      const Work last = after == queue->history.begin() ? nullptr : after[-1].second;
      if (last == nullptr || last->thread == work.thread || !is_just_before(EndOf(last))) continue;
      if ((follows_wait && last->ticket < bare_wait_) || last->call == work.call || work.call == nullptr)
        awaited = Later(awaited, last);
    }
    if (awaited != nullptr) AddFlow(awaited->slice, EndOf(awaited), work.slice, start, labels_.guessed_stream_wait);
    trace_.gpu.guessed_waits += awaited != nullptr ? 1 : 0;
    trace_.gpu.unknown_waits += awaited == nullptr && follows_wait ? 1 : 0;
  }

  void AddLaunch(const KinetoSlice& work, Work before) {
    const SliceId call = work.call->slice;
    device_by_thread_[work.call->thread] = work.record->device;
    const int64_t called = slices_.ts[call.index];
    const int64_t start = slices_.ts[work.slice.index];
    // A call that outlasts the start of its work has either taken that long, or waited for the stream.
    const bool has_waited = slices_.end(call.index) > start && EndOf(before) > called;
    const int64_t queued = has_waited ? called : std::clamp(start, called, slices_.end(call.index));
    AddFlow(call, queued, work.slice, start, labels_.launch);

    const bool is_blocking = work.record->role == KinetoRecord::Role::kCopy && NameHas(trace_, call, "Memcpy") &&
                             (!NameHas(trace_, call, "Async") || NameHas(trace_, work.slice, "Pageable"));
    if (is_blocking && EndOf(&work) <= slices_.end(call.index)) AddHostWait(&work, call);
  }

  Work AwaitedEvent(const KinetoSlice& wait) const {
    const KinetoRecord& record = *wait.record;
    const auto queue = queues_.find({record.device, record.event_stream});
    if (queue == queues_.end() || record.event_correlation == KinetoRecord::kNone) return nullptr;
    const auto& history = queue->second.history;
    const Ticket recorded = calls_.TicketOf(record.event_correlation, wait.ticket.ts);
    const auto after = std::ranges::lower_bound(history, recorded, {}, &std::pair<Ticket, Work>::first);
    return after == history.begin() ? nullptr : after[-1].second;
  }

  void PlayWait(const KinetoSlice& wait) {
    const KinetoRecord& record = *wait.record;
    if (NameHas(trace_, wait.slice, "Stream Wait Event")) {
      Queue& queue = queues_[{record.device, record.stream}];
      queue.history.emplace_back(wait.ticket, Later(AwaitedEvent(wait), queue.last()));
      return;
    }
    // Asking whether an event has passed leaves the same record, and waits for nothing.
    if (wait.call == nullptr || !NameHas(trace_, wait.call->slice, "Synchronize")) return;
    const Work awaited = NameHas(trace_, wait.slice, "Event")    ? AwaitedEvent(wait)
                         : NameHas(trace_, wait.slice, "Stream") ? queues_[{record.device, record.stream}].last()
                                                                 : last_by_device_[record.device];
    AddHostWait(awaited, wait.call->slice);
  }

  // Unless asked to, PyTorch records the call and not its stream or event.
  void PlayBareCall(const KinetoSlice& call) {
    if (NameHas(trace_, call.slice, "StreamWaitEvent")) bare_wait_ = call.ticket;
    if (!NameHas(trace_, call.slice, "Synchronize")) return;
    if (NameHas(trace_, call.slice, "Device") || NameHas(trace_, call.slice, "Ctx")) {
      const auto device = device_by_thread_.find(call.thread);
      if (device != device_by_thread_.end()) return AddHostWait(last_by_device_[device->second], call.slice);
    }
    Work drained = nullptr;
    for (const Queue* const queue : recent_) {
      if (EndOf(queue->last()) <= slices_.end(call.slice.index)) drained = Later(drained, queue->last());
    }
    if (EndOf(drained) <= slices_.ts[call.slice.index]) return;
    AddFlow(drained->slice, EndOf(drained), call.slice, slices_.end(call.slice.index), labels_.guessed_host_wait);
    ++trace_.gpu.guessed_waits;
  }

  void AddHostWait(Work work, SliceId call) {
    if (EndOf(work) > slices_.ts[call.index])
      AddFlow(work->slice, EndOf(work), call, slices_.end(call.index), labels_.host_wait);
  }

  void AddFlow(SliceId from, int64_t from_ts, SliceId to, int64_t to_ts, LabelId label) {
    trace_.implied_flows.push_back({from, to, from_ts, to_ts, label});
    if (from_ts <= to_ts) return;
    trace_.gpu.findings.Add(Code::kEffectBeforeCause, {trace_.slice_details.byte_offset[to.index], to_ts}, [&] {
      const auto name = [&](SliceId slice) { return Excerpt(trace_.dictionary[trace_.SliceName(slice.index)]); };
      return fmt::format("{} is {} ahead of {}; the host's and the GPU's clocks may differ", name(to),
                         FormatDuration(__int128_t{from_ts} - to_ts), name(from));
    });
  }

  const KinetoCalls& calls_;
  Trace& trace_;
  const Slices& slices_;
  const FlowLabels& labels_;
  std::optional<Ticket> bare_wait_;  // The last call that made a stream wait, without saying which.
  absl::node_hash_map<std::pair<int64_t, int64_t>, Queue> queues_;  // By device and stream.
  std::vector<const Queue*> recent_;
  absl::flat_hash_map<int64_t, Work> last_by_device_;
  absl::flat_hash_map<ThreadId, int64_t> device_by_thread_;  // The one that it last used.
};

}  // namespace

void AddStreamFlows(const KinetoCalls& calls, const FlowLabels& labels, Trace& trace) {
  StreamQueues(calls, labels, trace).Play();
}

}  // namespace assay::chrome_json
