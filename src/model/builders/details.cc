#include "model/builders/details.h"

#include <algorithm>
#include <array>
#include <utility>

#include "model/builders/timeline_rows.h"

namespace assay {
namespace {

constexpr size_t kRowsPerTask = 16384;

// Looks up records by origin. Rows in order of time mostly come from a few places in the input, each moving forward.
class DetailFinder {
 public:
  explicit DetailFinder(std::span<const std::span<const RecordDetail>> batches) : batches_(batches) {}

  // A record with no details gives empty ones.
  const RecordDetail& Find(uint64_t origin) {
    static constexpr RecordDetail kNone{};
    if (origin == kNoOrigin) return kNone;
    const auto is_before = [&](const RecordDetail& each) { return each.origin < origin; };
    for (Bookmark& bookmark : bookmarks_) {
      const std::span<const RecordDetail> near = bookmark.first(std::min(bookmark.size(), kNear));
      if (near.empty() || origin < near.front().origin || is_before(near.back())) continue;
      const auto passed = static_cast<size_t>(std::ranges::find_if_not(near, is_before) - near.begin());
      const RecordDetail& found = near[passed];
      bookmark = bookmark.subspan(found.origin == origin ? passed : passed - 1);
      return found.origin == origin ? found : kNone;
    }
    const auto batch = std::ranges::partition_point(batches_, [&](const auto& each) { return is_before(each.back()); });
    if (batch == batches_.end()) return kNone;
    const auto found = std::ranges::partition_point(*batch, is_before);
    bookmarks_[searches_++ % bookmarks_.size()] = {found == batch->begin() ? found : found - 1, batch->end()};
    return found->origin == origin ? *found : kNone;
  }

 private:
  using Bookmark = std::span<const RecordDetail>;  // The rest of a batch.
  static constexpr size_t kNear = 16;

  std::span<const std::span<const RecordDetail>> batches_;
  std::array<Bookmark, 4> bookmarks_;
  size_t searches_ = 0;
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

  workers.ForEachRange(slices, kRowsPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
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

  size_t set = slices;
  const auto attach = [&](auto& rows, const std::vector<OriginPair>& origins) {
    workers.ForEachRange(origins.size(), kRowsPerTask, [&](size_t first, size_t last, size_t /*worker*/) {
      DetailFinder finder(sources.batches);
      for (size_t row = first; row < last; ++row)
        rows[row].arguments =
            FillSet(sets, set + row, finder.Find(origins[row].first), finder.Find(origins[row].second));
    });
    set += origins.size();
  };
  attach(trace.steps, sources.steps);
  attach(trace.flows, sources.flows);
  for (size_t index = 0; index < sources.kept.size(); ++index) sets[set + index] = {sources.kept[index], nullptr};
  const auto renumber = [&](ArgSetId& kept) { kept = kept ? ArgSetId::At(set + kept.index) : kept; };
  for (Sample& sample : trace.samples) renumber(sample.arguments);
  for (FtraceEvent& event : trace.ftrace_events) renumber(event.arguments);
  std::ranges::for_each(trace.kernel.arguments, renumber);
  trace.arguments = Arguments(std::move(sources.storage), std::move(sets), std::move(sources.decoder),
                              std::move(sources.key_decoders));
}

}  // namespace assay
