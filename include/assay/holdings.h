#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace assay {

/// What a trace has, and so which questions are worth asking.
struct Holdings {
  std::string name;
  std::optional<int64_t> start_ns;  ///< Unknown if it has no times.
  std::optional<int64_t> end_ns;
  bool slices = false;
  bool samples = false;
  bool scheduling = false;
  bool dependencies = false;  ///< For a critical path.
  bool gpu_work = false;
  bool frames = false;
  bool draws = false;
  bool hardware_traces = false;
  bool journal = false;                ///< Messages, or a kernel's events.
  bool counts_inlined_frames = false;  ///< Its producer's own tools list inlined functions on their own.
};

}  // namespace assay
