#pragma once

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "model/trace.h"

namespace assay::convert {

// Gives numbers that no process or thread of a trace has.
class NewIds {
 public:
  explicit NewIds(const Trace& trace) {
    for (const Process& process : trace.processes) taken_.insert(process.pid);
    for (const Thread& thread : trace.threads) taken_.insert(thread.tid);
  }

  uint32_t Next() {
    while (taken_.contains(Identifier{next_})) ++next_;
    return next_++;
  }

 private:
  absl::flat_hash_set<Identifier> taken_;
  uint32_t next_ = 10'000'001;  // Beyond any that Linux gives, so that nobody takes them for real.
};

// What to call a process or thread. One that has no name and loses its id is called by that.
inline std::string NameOrLostId(const Trace& trace, StringId name, Identifier id, bool is_renumbered) {
  return name || !is_renumbered ? std::string(trace.dictionary[name]) : trace.dictionary[id];
}

// The names that threads had before their last.
inline uint64_t CountEarlierNames(const Trace& trace) {
  return std::ranges::count_if(
      trace.thread_names, [&](const ThreadName& each) { return each.name != trace.threads[each.thread.index].name; });
}

}  // namespace assay::convert
