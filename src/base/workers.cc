#include "base/workers.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <optional>

namespace assay {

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
  state_->arena.execute([&] {
    tbb::parallel_for(size_t{0}, std::min(size(), tasks), [&](size_t worker) {
      for (size_t task = next++; task < tasks; task = next++) run(task, worker);
    });
  });
}

void Workers::ForEachRange(size_t count, size_t step, const std::function<void(size_t, size_t, size_t)>& run) const {
  ForEach((count + step - 1) / step,
          [&](size_t task, size_t worker) { run(task * step, std::min(count, (task + 1) * step), worker); });
}

void Workers::Pipeline(size_t slots, const Stages& stages) const {
  size_t claimed = 0;
  const auto claim = [&](tbb::flow_control& control) {
    const size_t slot = claimed++ % slots;
    if (!stages.claim(slot)) control.stop();
    return slot;
  };
  const auto work = [&](size_t slot) {
    stages.work(slot, static_cast<size_t>(tbb::this_task_arena::current_thread_index()));
    return slot;
  };
  state_->arena.execute([&] {
    tbb::parallel_pipeline(slots, tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, claim) &
                                      tbb::make_filter<size_t, size_t>(tbb::filter_mode::parallel, work) &
                                      tbb::make_filter<size_t, void>(tbb::filter_mode::serial_in_order, stages.commit));
  });
}

}  // namespace assay
