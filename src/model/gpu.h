#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/findings.h"
#include "model/ids.h"

namespace assay {

enum class GpuWorkKind : uint8_t { kCompute, kCommunication, kCopy };

inline std::string_view KindName(GpuWorkKind kind) {
  return kind == GpuWorkKind::kCompute ? "compute" : kind == GpuWorkKind::kCopy ? "copy" : "communication";
}

// A longer gap between queued kernels has another cause. The figure is that of HolisticTraceAnalysis.
inline constexpr int64_t kLongestKernelGap = 30'000;

struct GpuDevice {
  ProcessId process;
  std::optional<int64_t> number;
};

// A kernel, a copy or a fill.
struct GpuWork {
  SliceId slice;
  SliceId launch;  // The host's call. Empty if the trace lacks it.
  SliceId op;      // The innermost operator around that call.
  ThreadId stream;
  int64_t queued;  // When that call began. Without it, when the call before it did, or kUnknownTime.
  uint32_t device;
  GpuWorkKind kind;
};

struct Gpu {
  std::vector<GpuDevice> devices;
  std::vector<GpuWork> work;            // By stream, and then in order of time.
  std::vector<std::string> step_names;  // Patterns for the slices that mark a training step.
  // The categories of slices that only mark a stretch of a stream, in which it may well be idle.
  std::vector<StringId> overlays;
  // The host or a stream waited, and the trace does not say for what.
  uint64_t guessed_waits = 0;
  uint64_t unknown_waits = 0;
  uint64_t full_queue_waits = 0;  // Launches that seem to have waited for room on their stream.
  // Apart from the ledger's, which do not depend on what the trace was opened for.
  Findings findings;
};

}  // namespace assay
