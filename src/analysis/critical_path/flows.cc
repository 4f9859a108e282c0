#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "analysis/critical_path/lanes.h"
#include "base/units.h"

namespace assay {
namespace {

// A thread's work is its innermost slice, and a subject is that slice.
class Flows final : public LaneSource {
 public:
  explicit Flows(const PathScope& scope)
      : LaneSource(scope), trace_(scope.trace), slices_(trace_.slices), unnamed_(scope.names.Add("flow")) {
    std::vector<RowRange> rows(trace_.threads.size());
    for (const Timeline& timeline : trace_.timelines) {
      if (timeline.thread && !trace_.threads[timeline.thread.index].is_summary)
        rows[timeline.thread.index] = timeline.rows;
    }
    // Where both say the same, the first gives the reason.
    const size_t implied = trace_.implied_flows.size();
    Build(
        implied + trace_.flows.size(),
        [&](size_t row, Dependency& out) {
          return Resolve(row < implied ? trace_.implied_flows[row] : trace_.flows[row - implied], out);
        },
        [&](ThreadId thread, LaneWriter& writer) { Write(rows[thread.index], writer); });
  }

  std::vector<std::string> Limits() const override {
    std::vector<std::string> limits;
    const Gpu& gpu = trace_.gpu;
    const Findings& findings = trace_.ledger.findings;
    // Kineto's loose ends are routine, and its launches are known without them.
    const uint64_t loose = findings.Count(Code::kFlowWithoutStart) + findings.Count(Code::kFlowWithoutEnd) +
                           findings.Count(Code::kFlowWithoutSlice);
    if (loose > 0 && gpu.work.empty())
      limits.push_back(fmt::format("cannot follow {} with no other end or no slice", Counted(loose, "flow event")));
    if (gpu.guessed_waits > 0) {
      limits.push_back(
          fmt::format("guesses that {} ended with the GPU work just before",
                      Counted(gpu.guessed_waits, "wait of the host or a stream", "waits of the host or a stream")));
    }
    if (gpu.unknown_waits > 0)
      limits.push_back(fmt::format("cannot tell what held up {}",
                                   Counted(gpu.unknown_waits, "queued kernel or copy", "queued kernels or copies")));
    if (gpu.guessed_waits + gpu.unknown_waits > 0)
      limits.back() += "; PyTorch's enable_cuda_sync_events records what each waits for";
    if (gpu.full_queue_waits > 0) {
      limits.push_back(fmt::format("guesses that {} waited for room in a stream's full queue",
                                   Counted(gpu.full_queue_waits, "slow launch", "slow launches")));
    }
    return limits;
  }

 private:
  static constexpr int kMostLevelsUp = 256;

  Subject DescribeSubject(uint32_t subject) const override {
    return {.name = trace_.SliceName(subject), .thread = ThreadOf({subject}), .slice = {subject}};
  }

  ThreadId ThreadOf(SliceId slice) const { return trace_.TimelineOf(slices_.track[slice.index]).thread; }

  bool Resolve(const Flow& flow, Dependency& out) const {
    out = {flow.from_ts, flow.to_ts, ThreadOf(flow.from), ThreadOf(flow.to)};
    if (!out.from || !out.to || trace_.IsOverlay(flow.from.index) || trace_.IsOverlay(flow.to.index)) return false;
    // A flow that binds to the next slice may be written before that starts.
    out.to_ts = std::max(out.to_ts, slices_.ts[flow.to.index]);
    // Producers put a flow at the start of a slice to mean the slice as a whole.
    if (out.from_ts == slices_.ts[flow.from.index] && slices_.end(flow.from.index) <= out.to_ts)
      out.from_ts = slices_.end(flow.from.index);
    out.from_ts = std::min(out.from_ts, out.to_ts);

    // It is what started the outermost slice to start since the cause, such as the task around a handler.
    SliceId slice = flow.to;
    for (int level = 0; level < kMostLevelsUp && slice && slices_.ts[slice.index] >= out.from_ts; ++level) {
      if (!trace_.IsOverlay(slice.index)) out.to_ts = slices_.ts[slice.index];
      out.starts_work = true;
      slice = slices_.parent[slice.index];
    }
    out.reason = out.starts_work ? trace_.dictionary[flow.label].name : trace_.SliceName(flow.to.index);
    if (trace_.dictionary[out.reason].empty()) out.reason = unnamed_;
    out.leaves_new_work = out.from_ts <= slices_.ts[flow.from.index];
    return out.from != out.to || out.from_ts < out.to_ts;  // Otherwise the thread's own order says as much.
  }

  // Of slices that cross, the one that started last holds the thread.
  void Write(RowRange rows, LaneWriter& writer) const {
    std::vector<uint32_t> running;
    int64_t now = kUnknownTime;
    const auto advance = [&](int64_t until) {
      while (!running.empty()) {
        const int64_t end = trace_.SliceEnd(running.back());
        writer.Add(now, std::min(end, until), running.back(), end <= until);
        if (end > until) break;
        now = std::max(now, end);
        running.pop_back();
      }
      now = until;
    };
    for (size_t row = rows.first; row < rows.last; ++row) {
      if (trace_.IsOverlay(row)) continue;
      advance(slices_.ts[row]);
      running.push_back(static_cast<uint32_t>(row));
    }
    advance(kEndOfTime);
  }

  const Trace& trace_;
  const Slices& slices_;
  StringId unnamed_;
};

}  // namespace

std::unique_ptr<PathSource> FlowSource(const PathScope& scope) { return std::make_unique<Flows>(scope); }

}  // namespace assay
