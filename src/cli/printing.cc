#include "cli/printing.h"

#include <unistd.h>

#include "base/output_file.h"
#include "cli/terminal.h"

namespace assay::cli {
namespace {

bool UsesStandardOutput(const Arguments& arguments) { return arguments.output.empty() || arguments.output == "-"; }

}  // namespace

void Deliver(const Arguments& arguments, const std::function<void(const Sink&)>& write) {
  if (!UsesStandardOutput(arguments)) return WriteFile(arguments.output, write);
  write([](std::string_view bytes) { WriteAll(STDOUT_FILENO, bytes, "standard output"); });
}

void PrintReport(const Arguments& arguments, const Report& report) {
  TextOptions text = {.trace_words = arguments.traces};
  for (const auto& [input, ns] : arguments.load.offsets)
    text.trace_words.push_back("--offset=" + (input.empty() ? "" : input + "=") + std::to_string(ns));
  if (UsesStandardOutput(arguments)) {
    text.colour = WantsColour(STDOUT_FILENO);
    text.width = TerminalWidth(STDOUT_FILENO);
  }
  // A summary is for reading wherever it goes. Other output may be for grep, and keeps its names whole.
  constexpr size_t kSummaryWidth = 110;
  if (text.width == 0 && arguments.command == Command::kSummary) text.width = kSummaryWidth;

  Deliver(arguments, [&](const Sink& sink) {
    switch (arguments.format) {
      case OutputFormat::kText: return WriteText(report, text, sink);
      case OutputFormat::kJson: return WriteJson(report, sink);
      case OutputFormat::kCsv: return WriteCsv(report, sink);
      case OutputFormat::kMarkdown: return WriteMarkdown(report, sink);
      case OutputFormat::kJunit: return WriteJunit(report, sink);
    }
  });
}

ExitStatus StatusOf(const Report& report) {
  if (report.verdict == Verdict::kUnmeasurable) return kUnmeasurable;
  return report.verdict == Verdict::kFail || report.verdict == Verdict::kDivergent ? kFailed : kDone;
}

ExitStatus Show(const Arguments& arguments, const Report& report) {
  PrintReport(arguments, report);
  PrintCaveats(report.caveats);
  return StatusOf(report);
}

}  // namespace assay::cli
