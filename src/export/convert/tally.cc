#include "export/convert/tally.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/units.h"

namespace assay::convert {
namespace {

struct Stock {
  std::string_view key;
  uint64_t count;
  std::string_view singular;
  std::string_view plural = {};
};

std::array<Stock, Tally::kItems> TakeStock(const Trace& trace) {
  return {{
      {"slices", trace.slices.size(), "slice"},
      {"steps", trace.steps.size(), "async step"},
      {"flows", trace.flows.size(), "flow"},
      {"implied_flows", trace.implied_flows.size(), "implied flow"},
      {"counter_values", trace.counters.size(), "counter value"},
      {"samples", trace.samples.size(), "sample"},
      {"runs", trace.sched.size(), "run on a CPU", "runs on a CPU"},
      {"thread_states", trace.thread_states.size(), "thread state"},
      {"log_messages", trace.log.size(), "log message"},
      {"kernel_events", trace.kernel.events.size(), "raw kernel event"},
      {"ftrace_events", trace.ftrace_events.size(), "raw ftrace event"},
      {"epochs", trace.causality.epochs.size(), "epoch"},
      {"aux_streams", trace.aux_streams.size(), "hardware-trace stream"},
      {"spe_records", trace.spe_records.size(), "SPE record"},
      {"frames", trace.graphics.frames.size(), "frame"},
      {"draws", trace.graphics.draws.size(), "draw with its state", "draws with their state"},
      {"metadata", trace.metadata.size(), "metadata entry", "metadata entries"},
  }};
}

struct ChangeInfo {
  std::string_view code;
  std::string_view meaning;
};

constexpr auto kChangeInfo = std::to_array<ChangeInfo>({
    {"renumbered", "processes or threads have new ids, as the format cannot take theirs"},
    {"earlier_name", "renamed threads keep only their last name"},
    {"moved_track", "slices that their own track cannot hold are on an async track"},
    {"track_name", "async tracks take the name of their first slice"},
    {"category", "async slices take the category of the first on their track"},
    {"slice_arguments", "slices lose their arguments"},
    {"thread_clock", "slices lose their thread time"},
    {"closed_slice", "open slices end where the trace does"},
    {"step_as_argument", "async steps become the argument 'steps' of their slice"},
    {"flow_time", "flows link the same slices, but at other times within them"},
    {"flow_name", "flows lose their name and arguments"},
    {"counter_name", "counters that share a name get an id"},
    {"counter_scope", "counters lose their unit, thread or CPU"},
    {"rounded", "values beyond a signed 64-bit integer are approximate"},
    {"sample_arguments", "samples lose their arguments"},
    {"inlined_frame", "inlined functions look like calls"},
    {"weight_as_counter", "the weights of samples become a counter, and flame graphs count each sample as 1"},
    {"sample_time", "samples keep their order, but not their time or CPU"},
    {"summed", "slices or samples are summed by stack, and lose their times"},
    {"run_as_slice", "runs on a CPU become slices of the process 'CPUs', in the category 'sched'"},
    {"message_as_slice", "log messages become instants on tracks of their own"},
    {"message_date", "log messages need a date, and the trace has none, so its time 0 is given as 1970"},
    {"gap_as_idle", "a CPU looks idle where the trace does not say what it ran"},
    {"end_state", "runs that end in an unknown state look preempted"},
});
static_assert(kChangeInfo.size() == Tally::kChanges);

}  // namespace

void Tally::WroteAll(const Trace& trace) { std::ranges::transform(TakeStock(trace), written_.begin(), &Stock::count); }

void Tally::Take(Tally& other) {
  for (size_t item = 0; item < kItems; ++item) written_[item] += other.written_[item];
  for (size_t change = 0; change < kChanges; ++change) changed_[change] += other.changed_[change];
  other = {};
}

void Tally::AddTo(const Trace& trace, Report& report) const {
  Table rows("rows",
             {{"kind", "Kind"}, {"written", "Written", Style::kCount}, {"left_out", "Left out", Style::kCount}});
  std::vector<std::string> left_out;
  const std::array stock = TakeStock(trace);
  for (size_t item = 0; item < kItems; ++item) {
    const auto& [key, count, singular, plural] = stock[item];
    if (count > 0) rows.AddRow({key, written_[item], count - written_[item]});
    if (count > written_[item]) left_out.push_back(Counted(count - written_[item], singular, plural));
  }
  if (!left_out.empty())
    report.caveats.push_back({Caveat::Kind::kScope, fmt::format("leaves out {}", fmt::join(left_out, ", "))});

  Table changes("changes", {{"code"}, {"count"}, {"message"}});
  for (size_t change = 0; change < kChanges; ++change) {
    if (changed_[change] == 0) continue;
    const auto& [code, meaning] = kChangeInfo[change];
    changes.AddRow({code, changed_[change], meaning});
    report.caveats.push_back(
        {Caveat::Kind::kScope, fmt::format("{} ({} ×{})", meaning, code, FormatCount(changed_[change]))});
  }
  report.tables.push_back(std::move(rows));
  report.tables.push_back(std::move(changes));
}

}  // namespace assay::convert
