#include "cli/regressions.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/output_file.h"
#include "cli/loading.h"
#include "cli/printing.h"
#include "cli/terminal.h"

namespace assay::cli {
namespace {

constexpr size_t kDiffRows = 10;

ExitStatus InitBudgets(Arguments arguments) {
  if (!arguments.budgets.empty()) {
    if (!arguments.output.empty()) throw Error("--init writes to --budgets or to -o, not both");
    if (std::error_code ignored; std::filesystem::exists(arguments.budgets, ignored))
      throw Error(fmt::format("{} exists, and --init does not replace budgets", arguments.budgets));
    arguments.output = arguments.budgets;
  }
  Session session = Load(arguments.traces, arguments.load);
  const std::string proposed = session.ProposeBudgets();
  if (proposed.empty()) {
    PrintCaveats(
        std::vector<Caveat>{{Caveat::Kind::kScope, "unmeasurable: the trace has no timed slices, frames or tasks"}});
    return kUnmeasurable;
  }
  Deliver(arguments, [&](const Sink& sink) { sink(proposed); });
  PrintCaveats(session.Check({ParseBudgets(proposed), arguments.verify.allow}).caveats);
  return kDone;
}

}  // namespace

ExitStatus RunDiff(Arguments arguments) {
  const bool is_for_people = arguments.format == OutputFormat::kText || arguments.format == OutputFormat::kMarkdown;
  DiffOptions options = arguments.diff;
  options.filter = arguments.filter;
  options.weight = arguments.weight;
  options.inlined_frames = arguments.load.inlined_frames;
  options.flame = absl::EndsWithIgnoreCase(arguments.output, ".svg");
  options.limit = arguments.limit.value_or(is_for_people ? kDiffRows : 0);
  Diff diff(options);
  for (const std::string& run : arguments.base) diff.AddBase(Load({run}, arguments.load));
  for (const std::string& run : arguments.head) diff.AddHead(Load({run}, arguments.load));
  const Report report = diff.Judge();
  const bool is_comparable = report.fact("comparable") == Value(true);
  if (options.flame) {
    if (is_comparable) Deliver(arguments, [&](const Sink& sink) { diff.WriteSvg(sink); });
    arguments.output.clear();
  }
  const ExitStatus status = Show(arguments, report);
  return arguments.fail_on_slower || !is_comparable ? status : kDone;
}

ExitStatus RunCheck(Arguments arguments) {
  if (arguments.proposes_budgets) return InitBudgets(std::move(arguments));
  if (arguments.budgets.empty()) throw Error("check needs --budgets FILE, or --init to propose some");
  if (arguments.budgets == "-" && std::ranges::count(arguments.traces, "-") > 0)
    throw Error("standard input can be read only once");
  RefuseToReplace(arguments.budgets, arguments.output);
  const CheckOptions options = {ReadBudgets(arguments.budgets), arguments.verify.allow};
  if (std::ranges::count(options.budgets, Budget::Subject::kQuery, &Budget::subject) > 0) {
    arguments.load.details = true;
    arguments.load.purpose = Purpose::kAny;
  }
  return Show(arguments, Load(arguments.traces, arguments.load).Check(options));
}

}  // namespace assay::cli
