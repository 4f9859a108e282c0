#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/caveats.h"
#include "analysis/cpu_time.h"
#include "analysis/log_entries.h"
#include "analysis/name_totals.h"
#include "assay/error.h"
#include "base/text.h"

namespace assay {
namespace {

class LogFilter {
 public:
  LogFilter(const Selection& selection, const LogOptions& options)
      : trace_(selection.trace()), selection_(selection), options_(options) {
    kinds_.fill(options.kinds.empty());
    for (const std::string& kind : options.kinds) {
      const auto* const found = std::ranges::find(kLogKindNames, absl::AsciiStrToLower(kind));
      if (found == kLogKindNames.end())
        throw Error(fmt::format("--kind takes {}, not {}", fmt::join(kLogKindNames, ", "), Excerpt(kind)));
      kinds_.at(found - kLogKindNames.begin()) = true;
    }
  }

  // A loss may have hidden events of any thread or name, so only the window and the kinds leave it out.
  bool Passes(const LogEntry& entry) const {
    if (!kinds_[static_cast<size_t>(entry.kind)] || !selection_.Holds(entry.ts)) return false;
    if (!options_.channels.empty() && entry.kind != LogKind::kMessage) return false;
    if (entry.kind == LogKind::kLoss) return true;
    const LogSubject subject = SubjectOf(trace_, entry);
    const bool is_owned = selection_.Includes(subject.thread) ||
                          (subject.other && selection_.Includes(subject.other)) ||
                          (!subject.thread && subject.process && selection_.Includes(subject.process));
    if (!is_owned) return false;
    if (!options_.channels.empty() && !MatchesAny(options_.channels, trace_.dictionary[subject.channel])) return false;
    const std::vector<std::string>& names = options_.filter.names;
    return names.empty() || MatchesAny(names, NameOf(trace_, entry)) ||
           (subject.object && MatchesAny(names, trace_.Describe(subject.object)));
  }

 private:
  const Trace& trace_;
  const Selection& selection_;
  const LogOptions& options_;
  std::array<bool, kLogKindNames.size()> kinds_{};
};

bool HasSeveralCpus(const Trace& trace) {
  const auto differ = [](const auto& rows) {
    return std::ranges::any_of(rows, [&](const auto& row) { return row.cpu != rows.front().cpu; });
  };
  return differ(trace.sched) || differ(trace.samples);
}

}  // namespace

Report Log(const Trace& trace, const LogOptions& options, const Workers& workers) {
  const Selection selection(trace, options.filter);
  const LogFilter filter(selection, options);
  Report report = {.caveats = selection.WindowCaveats()};
  std::ranges::copy(SchedulingCaveats(trace), std::back_inserter(report.caveats));
  LargeVector<LogEntry> entries = CollectLog(trace);
  std::erase_if(entries, [&](const LogEntry& entry) { return !filter.Passes(entry); });
  report.facts.AddCell("time_unit", TimeUnit(trace));
  report.facts.AddCell("events", entries.size());

  Table& table =
      report.tables.emplace_back("rows", std::vector<Field>{{"ts_ns", "Time", Style::kMoment},
                                                            {"cpu", HasSeveralCpus(trace) ? "CPU" : "", Style::kText},
                                                            {"tid"},
                                                            {"thread", "Thread", Style::kText},
                                                            {"kind", "Kind", Style::kText},
                                                            {"dur_ns", "Lasts", Style::kLength},
                                                            {"name", "Event", Style::kText},
                                                            {"channel"},
                                                            {"message", "Details", Style::kText}});
  entries.resize(LimitRows(entries.size(), options.limit, table));
  for (const LogEntry& entry : entries) {
    const LogSubject subject = SubjectOf(trace, entry);
    const ThreadId thread = subject.thread;
    const std::string message = MessageOf(trace, entry, workers);
    table.AddRow({OrNull(KnownTime(entry.ts)), CpuCell(subject.cpu),
                  thread ? OrNull(ParseInteger(trace.dictionary[trace.threads[thread.index].tid])) : Value(),
                  UnlessEmpty(thread ? TaskName(trace, thread) : ""), kLogKindNames[static_cast<size_t>(entry.kind)],
                  OrNull(subject.dur), UnlessEmpty(NameOf(trace, entry)), NameCell(trace, subject.channel),
                  entry.kind == LogKind::kMessage ? Value(message) : UnlessEmpty(message)});
  }
  if (entries.empty()) {
    MarkUnmeasurable(trace.empty() ? "the trace has no events" : "no events match the filters", report);
  }
  return report;
}

}  // namespace assay
