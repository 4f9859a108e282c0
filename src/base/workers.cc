#include "base/workers.h"

#include <absl/cleanup/cleanup.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#ifdef ASSAY_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace assay {
namespace {

// Tells ThreadSanitizer of an order that TBB keeps: what came before a Send is seen after a later Receive.
class Signal {
 public:
#ifdef ASSAY_TSAN
  void Send() { __tsan_release(this); }
  void Receive() { __tsan_acquire(this); }
#else
  void Send() const {}
  void Receive() const {}
#endif
};

}  // namespace

struct Workers::State {
  std::optional<tbb::global_control> more_threads_than_cores;
  tbb::task_arena arena;
  size_t size = 0;
};

Workers::Workers(unsigned threads) : state_(std::make_unique<State>()) {
  const auto cores = static_cast<size_t>(tbb::this_task_arena::max_concurrency());
  state_->size = threads == 0 ? cores : threads;
  if (state_->size > cores) {
    state_->more_threads_than_cores.emplace(tbb::global_control::max_allowed_parallelism, state_->size);
  }
  state_->arena.initialize(static_cast<int>(state_->size));
}

Workers::~Workers() = default;

size_t Workers::size() const { return state_->size; }

void Workers::ForEach(size_t tasks, const std::function<void(size_t, size_t)>& run) const {
  // One shared counter rather than TBB's ranges, so that callers can put their longest tasks first.
  std::atomic<size_t> next = 0;
  Signal started;
  Signal ended;
  started.Send();
  const absl::Cleanup join = [&] { ended.Receive(); };
  state_->arena.execute([&] {
    tbb::parallel_for(size_t{0}, std::min(size(), tasks), [&](size_t worker) {
      started.Receive();
      const absl::Cleanup end = [&] { ended.Send(); };
      for (size_t task = next++; task < tasks; task = next++) run(task, worker);
    });
  });
}

void Workers::ForEachRange(size_t count, size_t step, const std::function<void(size_t, size_t, size_t)>& run) const {
  ForEach((count + step - 1) / step,
          [&](size_t task, size_t worker) { run(task * step, std::min(count, (task + 1) * step), worker); });
}

void Workers::Both(const std::function<void()>& first, const std::function<void()>& second) const {
  ForEach(2, [&](size_t task, size_t /*worker*/) { task == 0 ? first() : second(); });
}

void Workers::Pipeline(size_t slots, const Stages& stages) const {
  // One for each slot, for the claims, for the commits, and for each worker's place, which threads take in turn.
  std::vector<Signal> signals(slots + 2 + size());
  for (Signal& signal : signals) signal.Send();
  const absl::Cleanup join = [&] { std::ranges::for_each(signals, &Signal::Receive); };
  const auto hold = [&](size_t index) {
    signals[index].Receive();
    return absl::Cleanup([&signals, index] { signals[index].Send(); });
  };

  size_t claimed = 0;
  const auto claim = [&](tbb::flow_control& control) {
    const size_t slot = claimed++ % slots;
    const std::pair held(hold(slots), hold(slot));
    if (!stages.claim(slot)) control.stop();
    return slot;
  };
  const auto work = [&](size_t slot) {
    const auto worker = static_cast<size_t>(tbb::this_task_arena::current_thread_index());
    const std::pair held(hold(slots + 2 + worker), hold(slot));
    stages.work(slot, worker);
    return slot;
  };
  const auto commit = [&](size_t slot) {
    const std::pair held(hold(slots + 1), hold(slot));
    stages.commit(slot);
  };
  state_->arena.execute([&] {
    tbb::parallel_pipeline(slots, tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, claim) &
                                      tbb::make_filter<size_t, size_t>(tbb::filter_mode::parallel, work) &
                                      tbb::make_filter<size_t, void>(tbb::filter_mode::serial_in_order, commit));
  });
}

}  // namespace assay
