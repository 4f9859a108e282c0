#include "model/builders/instances.h"

#include <utility>
#include <vector>

namespace assay {
namespace {

class InstanceFinder {
 public:
  InstanceFinder(Trace& trace, ThreadId thread) : trace_(trace), thread_(thread) {}

  void Add(const ThreadState& state) {
    if (state.ts != known_until_) Abandon();
    known_until_ = EndOf(state.ts, state.dur);
    const std::string_view name = trace_.dictionary[state.state];
    const bool runs = name == "Running";
    if (!runs && !name.starts_with('R') && !name.starts_with('D')) return Sleep(state.ts);
    if (!std::exchange(is_awake_, true)) {
      instance_ = {.ready = runs ? kUnknownTime : state.ts, .start = state.ts, .thread = thread_};
    }
    if (!runs) return;
    if (instance_.fragments++ == 0) instance_.start = state.ts;
    instance_.execution += std::max<int64_t>(state.dur, 0);
  }

  void Abandon() {
    if (std::exchange(is_awake_, false)) trace_.partial_instances.push_back({instance_.released(), thread_});
    saw_sleep_ = follows_ = false;
  }

 private:
  void Sleep(int64_t ts) {
    if (is_awake_ && saw_sleep_ && instance_.fragments > 0) {
      instance_.end = ts;
      instance_.follows = std::exchange(follows_, true) ? 1 : 0;
      trace_.instances.push_back(instance_);
      is_awake_ = false;
    } else if (is_awake_) {
      Abandon();
    }
    saw_sleep_ = true;
  }

  Trace& trace_;
  ThreadId thread_;
  Instance instance_{};
  int64_t known_until_ = kUnknownTime;
  bool is_awake_ = false;
  bool saw_sleep_ = false;
  bool follows_ = false;
};

}  // namespace

void FindInstances(Trace& trace) {
  std::vector<InstanceFinder> finders;
  finders.reserve(trace.threads.size());
  for (size_t index = 0; index < trace.threads.size(); ++index) finders.emplace_back(trace, ThreadId::At(index));
  for (const ThreadState& state : trace.thread_states) finders[state.thread.index].Add(state);
  for (InstanceFinder& finder : finders) finder.Abandon();
}

}  // namespace assay
