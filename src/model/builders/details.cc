#include "model/builders/details.h"

#include <algorithm>
#include <utility>

#include "model/builders/timeline_rows.h"

namespace assay {
namespace {

constexpr size_t kSlicesPerTask = 16384;

// Looks up records by origin. It is quickest when each is the one after the last, as is usual.
class DetailFinder {
 public:
  explicit DetailFinder(std::span<const std::span<const RecordDetail>> batches) : batches_(batches) {}

  // A record with no details gives empty ones.
  const RecordDetail& Find(uint64_t origin) {
    static constexpr RecordDetail kNone{};
    if (origin == kNoOrigin) return kNone;
    if (next_ >= batch_.size() || batch_[next_].origin != origin) {
      if (batch_.empty() || origin < batch_.front().origin || origin > batch_.back().origin) {
        const auto batch = std::partition_point(batches_.begin(), batches_.end(),
                                                [&](const auto& each) { return each.back().origin < origin; });
        if (batch == batches_.end()) return kNone;
        batch_ = *batch;
      }
      const auto found = std::partition_point(batch_.begin(), batch_.end(),
                                              [&](const RecordDetail& each) { return each.origin < origin; });
      next_ = static_cast<size_t>(found - batch_.begin());
      if (found->origin != origin) return kNone;
    }
    return batch_[next_++];
  }

 private:
  std::span<const std::span<const RecordDetail>> batches_;
  std::span<const RecordDetail> batch_;
  size_t next_ = 0;
};

ArgSetId FillSet(Column<EncodedArgSet>& sets, size_t set, const RecordDetail& first, const RecordDetail& second) {
  const auto encoded = [](const RecordDetail& detail) {
    return detail.arguments.empty() ? nullptr : &detail.arguments;
  };
  sets[set] = {encoded(first), encoded(second)};
  return first.arguments.empty() && second.arguments.empty() ? ArgSetId{} : ArgSetId::At(set);
}

int64_t ThreadDuration(const RecordDetail& begin, const RecordDetail& end) {
  int64_t between = 0;
  const bool has_both_ends = begin.thread_ts != kUnknownTime && end.thread_ts != kUnknownTime &&
                             !__builtin_sub_overflow(end.thread_ts, begin.thread_ts, &between);
  return has_both_ends ? between : begin.thread_dur;
}

}  // namespace

void AttachDetails(DetailSources sources, const Workers& workers, Trace& trace) {
  const size_t slices = trace.slices.size();
  SliceDetails& details = trace.slice_details;
  details.thread_ts = Column<int64_t>(slices);
  details.thread_dur = Column<int64_t>(slices);
  details.arguments = Column<ArgSetId>(slices);
  Column<EncodedArgSet> sets(slices + sources.steps.size() + sources.flows.size() + sources.kept.size());

  workers.ForEachRange(slices, kSlicesPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
    DetailFinder begins(sources.batches);
    DetailFinder ends(sources.batches);
    for (size_t row = first; row < last; ++row) {
      const RecordDetail& begin = begins.Find(details.byte_offset[row]);
      const RecordDetail& end = ends.Find(sources.slice_ends[row]);
      details.thread_ts[row] = begin.thread_ts;
      details.thread_dur[row] = ThreadDuration(begin, end);
      details.arguments[row] = FillSet(sets, row, begin, end);
    }
  });

  DetailFinder firsts(sources.batches);
  DetailFinder seconds(sources.batches);
  size_t set = slices;
  const auto attach = [&](auto& rows, const std::vector<OriginPair>& origins) {
    for (size_t row = 0; row < origins.size(); ++row) {
      rows[row].arguments = FillSet(sets, set++, firsts.Find(origins[row].first), seconds.Find(origins[row].second));
    }
  };
  attach(trace.steps, sources.steps);
  attach(trace.flows, sources.flows);
  for (size_t index = 0; index < sources.kept.size(); ++index) sets[set + index] = {sources.kept[index], nullptr};
  const auto renumber = [&](ArgSetId& kept) { kept = kept ? ArgSetId::At(set + kept.index) : kept; };
  for (Sample& sample : trace.samples) renumber(sample.arguments);
  for (FtraceEvent& event : trace.ftrace_events) renumber(event.arguments);
  std::ranges::for_each(trace.kernel.arguments, renumber);
  trace.arguments = Arguments(std::move(sources.storage), std::move(sets), std::move(sources.decoder));
}

}  // namespace assay
