#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/caveats.h"
#include "analysis/critical_path/path_tables.h"
#include "analysis/name_totals.h"
#include "analysis/trust.h"
#include "base/text.h"
#include "base/units.h"

namespace assay {
namespace {

constexpr size_t kChainsInText = 3;

struct DependencyKind {
  std::string_view name;
  std::unique_ptr<PathSource> (*make)(const PathScope& scope);
  std::string_view method;
  std::string_view advice;  // What to record.
};

// In the order of Dependencies, after kAuto.
constexpr auto kDependencyKinds = std::to_array<DependencyKind>({
    {"causes", CauseSource, "the heaviest chain of stated causes", "events with their causes in Katra"},
    {"wakeups", WakeupSource, "from the end, through whoever woke each thread", "wake-ups with 'perf sched record'"},
    {"flows", FlowSource, "from the end, through whatever each slice waited for last",
     "flow events (ph s and f) in Chrome JSON, or PyTorch with its CUDA activity"},
});

const DependencyKind& KindOf(Dependencies via) { return kDependencyKinds.at(static_cast<size_t>(via) - 1); }

// kAuto if the trace has none. Names that are of no epoch are those of slices, whose paths follow the flows.
Dependencies ChooseDependencies(const Selection& selection, Dependencies wanted) {
  const Trace& trace = selection.trace();
  if (wanted != Dependencies::kAuto) return HasDependencies(trace, wanted) ? wanted : Dependencies::kAuto;
  const bool names_epochs =
      !selection.has_names() ||
      std::ranges::any_of(trace.causality.epochs, [&](const Epoch& epoch) { return selection.Matches(epoch.label); });
  for (const Dependencies via : {Dependencies::kCauses, Dependencies::kWakeups, Dependencies::kFlows}) {
    if ((via != Dependencies::kCauses || names_epochs) && HasDependencies(trace, via)) return via;
  }
  return Dependencies::kAuto;
}

std::string SayWhatToRecord(Dependencies wanted) {
  if (wanted != Dependencies::kAuto)
    return fmt::format("the trace has no {}; record {}", KindOf(wanted).name, KindOf(wanted).advice);
  return fmt::format("the trace has no dependencies; record {}; {}; or {}", KindOf(Dependencies::kFlows).advice,
                     KindOf(Dependencies::kWakeups).advice, KindOf(Dependencies::kCauses).advice);
}

class PathReport {
 public:
  PathReport(const Selection& selection, const CriticalPathOptions& options, const Workers& workers)
      : trace_(selection.trace()),
        limit_(options.limit),
        names_(trace_.dictionary),
        scope_{trace_, selection, workers, names_},
        wanted_(options.via),
        via_(ChooseDependencies(selection, options.via)),
        findings_(trace_.ledger.findings.Only({Code::kCauseUnknown, Code::kCauseSelf, Code::kEffectBeforeCause})),
        tables_(trace_, names_, via_ == Dependencies::kCauses, limit_) {}

  Report Make() && {
    report_.caveats = scope_.selection.WindowCaveats();
    report_.facts.AddCell("via", via_ == Dependencies::kAuto ? Value() : Value(KindOf(via_).name));
    report_.facts.AddCell("time_unit", TimeUnit(trace_));
    if (via_ == Dependencies::kAuto) {
      MarkUnmeasurable(SayWhatToRecord(wanted_), report_);
    } else {
      FindPaths(*KindOf(via_).make(scope_));
    }
    AddTotals();
    std::move(tables_).MoveInto(report_, all_names_, epochs_);
    Findings of_gpu = trace_.gpu.findings;
    findings_.Take(of_gpu);
    AddWarnings(findings_, report_);
    return std::move(report_);
  }

 private:
  void FindPaths(const PathSource& source) {
    const LongestChains chains(source.graph(), source.measure());
    ReportCycles(source, chains);
    if (via_ == Dependencies::kWakeups)
      std::ranges::copy(SchedulingCaveats(trace_), std::back_inserter(report_.caveats));
    for (std::string& limit : source.Limits()) report_.caveats.push_back({Caveat::Kind::kScope, std::move(limit)});
    const std::vector<PathWindow> windows = source.Windows(chains);
    if (std::ranges::none_of(windows, [](const PathWindow& window) { return static_cast<bool>(window.last); })) {
      return MarkUnmeasurable(
          scope_.selection.has_names()
              ? "no epoch, and no slice that takes time, matches the filters; --name matches whole names"
              : "no work matches the filters",
          report_);
    }

    PathWalker walker(source, chains, names_);
    PathTotals totals(names_);
    const std::vector<size_t> ranks = RankByLength(source, chains, windows);
    for (size_t index = 0; index < windows.size(); ++index) {
      const bool is_listed = limit_ == 0 || ranks[index] < limit_;
      const Path path = walker.Walk(windows[index], !is_listed ? 0 : limit_ == 0 ? SIZE_MAX : limit_);
      for (const TimeOnPath& time : path.names) totals.Add(time);
      work_ += path.work;
      wait_ += path.wait;
      if (is_listed)
        tables_.Add(windows[index], path, ranks[index] < (windows.size() > kChainsInText ? 1 : kChainsInText));
    }
    epochs_ = windows.size();
    all_names_ = totals.Take();
  }

  // 0 for the longest path.
  static std::vector<size_t> RankByLength(const PathSource& source, const LongestChains& chains,
                                          std::span<const PathWindow> windows) {
    std::vector<size_t> order(windows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
      const PathWindow& window = windows[index];
      if (source.measure() == LongestChains::Measure::kElapsed) return Int128{window.end} - window.start;
      return Int128{window.last ? chains.WorkUpTo(window.last) : 0};
    });
    std::vector<size_t> ranks(windows.size());
    for (size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
    return ranks;
  }

  void ReportCycles(const PathSource& source, const LongestChains& chains) {
    const auto describe = [&](NodeId node) {
      const Subject subject = source.Describe(node);
      return subject.name ? fmt::format("{} on {}", Excerpt(names_[subject.name]), trace_.Describe(subject.thread))
                          : trace_.Describe(subject.thread);
    };
    for (const LongestChains::Cycle& cycle : chains.cycles()) {
      const Place place = {.ts = source.graph().nodes[cycle.to.index].start, .seq = source.Describe(cycle.to).seq};
      findings_.Add(Code::kDependencyCycle, place, [&] {
        return fmt::format("that of {} on {} closes it, and is left out", describe(cycle.to), describe(cycle.from));
      });
    }
  }

  void AddTotals() {
    const auto if_measured = [&](Int128 time) { return epochs_ > 0 ? Value(time) : Value(); };
    report_.facts.AddCell("epoch_count", epochs_);
    report_.facts.AddCell("total_ns", if_measured(work_ + wait_));
    report_.facts.AddCell("work_ns", if_measured(work_));
    report_.facts.AddCell("wait_ns", if_measured(wait_));
    if (epochs_ == 0) return;
    report_.overview.push_back({"Follows", "", fmt::format("{}: {}", KindOf(via_).name, KindOf(via_).method)});
    report_.overview.push_back(
        {.label = "Length",
         .text = fmt::format("{}{} = {} of work + {} of waiting", trace_.FormatTime(work_ + wait_),
                             epochs_ > 1 ? " over " + Counted(epochs_, "path") : "", trace_.FormatTime(work_),
                             trace_.FormatTime(wait_))});
  }

  const Trace& trace_;
  size_t limit_;
  PathNames names_;
  PathScope scope_;
  Dependencies wanted_;
  Dependencies via_;
  Findings findings_;
  PathTables tables_;
  Report report_;
  size_t epochs_ = 0;
  Int128 work_ = 0;
  Int128 wait_ = 0;
  std::vector<TimeOnPath> all_names_;
};

}  // namespace

Report CriticalPath(const Trace& trace, const CriticalPathOptions& options, const Workers& workers) {
  Filter filter = options.filter;
  filter.tracks = Tracks::kAll;  // A request may be an async slice.
  const Selection selection(trace, filter);
  return PathReport(selection, options, workers).Make();
}

}  // namespace assay
