#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "export/convert/new_ids.h"
#include "export/convert/tally.h"
#include "model/trace.h"

namespace assay::convert {

// Where things go in Chrome JSON: the ids of processes and threads, and the kind of event for each timeline.
class JsonLayout {
 public:
  enum class Form : uint8_t {
    kThread,
    kInstants,     // Of a process or the whole trace.
    kAsync,        // b, e and n, with one id.
    kAsyncByLane,  // With an id for each track, where one id would pair them wrongly.
    kLegacyAsync,  // S and F, which alone can have steps.
  };

  JsonLayout(const Trace& trace, Tally& tally);

  // The keys that place an event, such as `,"pid":1,"tid":2`. Nothing for an empty id.
  std::string_view operator[](ProcessId process) const { return process ? processes_[process.index] : none_; }
  std::string_view operator[](ThreadId thread) const { return thread ? threads_[thread.index] : none_; }
  Form FormOf(TimelineId timeline) const { return forms_[timeline.index]; }
  // Whether a counter has the name of an earlier one in its process.
  bool NeedsId(TimelineId counter) const { return namesakes_.contains(counter); }

  uint32_t NewId() { return new_ids_.Next(); }

 private:
  void PlaceThreads(Tally& tally);
  Form ChooseForm(const Timeline& timeline, Tally& tally) const;

  const Trace& trace_;
  std::string none_;
  std::vector<std::string> processes_;
  std::vector<std::string> threads_;
  std::vector<Form> forms_;
  absl::flat_hash_set<TimelineId> namesakes_;
  NewIds new_ids_;
};

}  // namespace assay::convert
