#include "cli/report_page.h"

#include <deque>
#include <filesystem>

#include "cli/printing.h"
#include "cli/terminal.h"
#include "export/html_page.h"

namespace assay::cli {

ExitStatus RunReport(const Session& session, const Arguments& arguments) {
  constexpr size_t kRows = 30;
  const size_t limit = arguments.limit.value_or(kRows);
  const Filter& filter = arguments.filter;
  const Holdings holds = session.Holds();
  std::deque<Report> reports;
  std::vector<PageSection> sections;
  const auto add = [&](const std::string& heading, Report answer) {
    const Report& report = reports.emplace_back(std::move(answer));
    sections.push_back({heading, [&report](const Sink& sink) { WriteHtml(report, sink); }});
  };

  add("Summary", session.Summary(filter));
  std::optional<Flame> flame;
  if (holds.slices || holds.samples) {
    flame = session.Fold({.filter = filter, .inlined_frames = arguments.load.inlined_frames});
    if (flame->report().verdict != Verdict::kUnmeasurable)
      sections.push_back({"Flame graph", [&](const Sink& sink) { flame->WriteSvg(sink); }});
    const bool inlined = arguments.inlined_frames.value_or(holds.counts_inlined_frames);
    add("Heaviest names", session.Top({.filter = filter, .limit = limit, .inlined_frames = inlined}));
  }
  if (holds.gpu_work) add("GPU", session.Gpu({.filter = filter, .limit = limit}));
  if (holds.scheduling) add("Tasks", session.Sched({.filter = filter, .limit = limit}));
  if (holds.frames) add("Frames", session.Frames({.filter = filter, .limit = limit}));
  if (holds.hardware_traces) add("Hardware trace", session.Aux({filter, limit}));
  add("Findings and ledger", session.Verify());

  const Verdict verdict = reports.back().verdict.value_or(Verdict::kUnmeasurable);
  const std::string title = std::filesystem::path(holds.name).filename();
  Deliver(arguments,
          [&](const Sink& sink) { WriteHtmlPage(title.empty() ? holds.name : title, verdict, sections, sink); });
  PrintCaveats(reports.front().caveats);
  return verdict == Verdict::kUnmeasurable ? kUnmeasurable : kDone;
}

}  // namespace assay::cli
