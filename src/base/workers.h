#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace assay {

// A team of threads. Callbacks are told which worker runs them, so that they can keep scratch space by worker.
// An exception in a callback ends the job and is thrown to the caller.
class Workers {
 public:
  // 0 means one thread for each core.
  explicit Workers(unsigned threads);
  ~Workers();

  size_t size() const;

  // Runs every task below `tasks`, starting them in order.
  void ForEach(size_t tasks, const std::function<void(size_t task, size_t worker)>& run) const;

  // The same for the numbers below `count`, cut into ranges of `step`.
  void ForEachRange(size_t count, size_t step,
                    const std::function<void(size_t first, size_t last, size_t worker)>& run) const;

  // Runs both, side by side if a worker is free. Each may use the workers itself.
  void Both(const std::function<void()>& first, const std::function<void()>& second) const;

  // Items pass through three stages. Each has one of `slots` places to itself from `claim` until `commit`.
  struct Stages {
    std::function<bool(size_t slot)> claim;                // In order. False when there are no more items.
    std::function<void(size_t slot, size_t worker)> work;  // Side by side.
    std::function<void(size_t slot)> commit;               // In order.
  };
  void Pipeline(size_t slots, const Stages& stages) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
