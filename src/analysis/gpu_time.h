#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/selection.h"

namespace assay {

// A GPU's work, cut to the window.
struct ClippedWork {
  const GpuWork* work;
  int64_t start;
  int64_t end;
};

// Why nothing ran, going by the work that ran next.
enum class IdleReason : uint8_t {
  kHost,     // Its launch began only after the last work had ended.
  kKernel,   // It was queued, and the gap is a GPU's usual one between two kernels.
  kOther,    // It was queued, and waited for something else, such as an event.
  kUnknown,  // The trace lacks its launch.
};

// Unions of intervals, so the parts can overlap. Compute, the two exposed parts and idle add up to the span.
struct GpuTime {
  Int128 span = 0;
  Int128 busy = 0;
  Int128 compute = 0;
  Int128 communication = 0;
  Int128 copy = 0;
  Int128 exposed_communication = 0;  // With no compute beside it.
  Int128 exposed_copy = 0;           // With nothing else beside it.
  std::array<Int128, 4> idle{};      // By reason.
};

// When a device or a stream did what.
class GpuActivity {
 public:
  // The work is in order of its starts, and there is some.
  GpuActivity(const Trace& trace, std::span<const ClippedWork> work);

  // From the first start to the last end.
  TimeBounds bounds() const { return bounds_; }
  GpuTime Within(TimeBounds stretch) const;

 private:
  // A union of intervals that are added in order of their starts.
  class Cover {
   public:
    void Add(int64_t start, int64_t end);
    Int128 Within(TimeBounds stretch) const { return Before(stretch.end) - Before(stretch.start); }

   private:
    struct Piece {
      int64_t start;
      int64_t end;
      uint64_t before;
    };
    Int128 Before(int64_t ts) const;

    std::vector<Piece> pieces_;
  };

  TimeBounds bounds_;
  Cover busy_;
  Cover kernels_;
  std::array<Cover, 3> by_kind_;
  std::array<Cover, 4> idle_;
};

}  // namespace assay
