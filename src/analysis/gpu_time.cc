#include "analysis/gpu_time.h"

#include <algorithm>

namespace assay {
namespace {

IdleReason ReasonForGap(const Trace& trace, int64_t since, const ClippedWork& next) {
  if (!next.work->launch) return IdleReason::kUnknown;
  if (trace.slices.ts[next.work->launch.index] > since) return IdleReason::kHost;
  return Int128{next.start} - since < kLongestKernelGap ? IdleReason::kKernel : IdleReason::kOther;
}

}  // namespace

void GpuActivity::Cover::Add(int64_t start, int64_t end) {
  if (!pieces_.empty() && start <= pieces_.back().end) {
    pieces_.back().end = std::max(pieces_.back().end, end);
  } else {
    pieces_.push_back({start, end, static_cast<uint64_t>(Before(start))});
  }
}

Int128 GpuActivity::Cover::Before(int64_t ts) const {
  const bool is_past_all = pieces_.empty() || pieces_.back().start <= ts;
  const auto after = is_past_all ? pieces_.end() : std::ranges::upper_bound(pieces_, ts, {}, &Piece::start);
  if (after == pieces_.begin()) return 0;
  const Piece& piece = after[-1];
  return Int128{piece.before} + std::min(piece.end, ts) - piece.start;
}

GpuActivity::GpuActivity(const Trace& trace, std::span<const ClippedWork> work)
    : bounds_{work.front().start, work.front().start} {
  for (const ClippedWork& each : work) {
    if (each.start > bounds_.end)
      idle_.at(static_cast<size_t>(ReasonForGap(trace, bounds_.end, each))).Add(bounds_.end, each.start);
    bounds_.end = std::max(bounds_.end, each.end);
    busy_.Add(each.start, each.end);
    by_kind_.at(static_cast<size_t>(each.work->kind)).Add(each.start, each.end);
    if (each.work->kind != GpuWorkKind::kCopy) kernels_.Add(each.start, each.end);
  }
}

GpuTime GpuActivity::Within(TimeBounds stretch) const {
  const auto of_kind = [&](GpuWorkKind kind) { return by_kind_.at(static_cast<size_t>(kind)).Within(stretch); };
  GpuTime time = {Int128{stretch.end} - stretch.start, busy_.Within(stretch), of_kind(GpuWorkKind::kCompute),
                  of_kind(GpuWorkKind::kCommunication), of_kind(GpuWorkKind::kCopy)};
  time.exposed_communication = kernels_.Within(stretch) - time.compute;
  time.exposed_copy = time.busy - kernels_.Within(stretch);
  std::ranges::transform(idle_, time.idle.begin(), [&](const Cover& cover) { return cover.Within(stretch); });
  return time;
}

}  // namespace assay
