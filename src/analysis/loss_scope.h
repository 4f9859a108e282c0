#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <string>

#include "analysis/selection.h"

namespace assay {

// Whether a finding of this code means that slices and the like, or else samples, may be missing.
bool TakesEvents(Code code, bool uses_samples);

// Where, within a selection's window, events may be missing. A slice that never ends is left to the caller, who knows
// its name.
class LossScope {
 public:
  // `excused` are the names of codes that do not count.
  LossScope(const Selection& selection, std::span<const std::string> excused);

  // Each gives the code of one loss, if there is any.
  std::optional<Code> On(ProcessId process, ThreadId thread) const;
  std::optional<Code> Anywhere() const { return anywhere_; }

 private:
  std::optional<Code> anywhere_;
  std::optional<Code> everywhere_;
  absl::flat_hash_map<ProcessId, Code> in_process_;
  absl::flat_hash_map<ProcessId, Code> on_some_thread_of_;
  absl::flat_hash_map<ThreadId, Code> on_thread_;
};

}  // namespace assay
