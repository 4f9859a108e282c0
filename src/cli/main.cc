#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <future>
#include <new>
#include <vector>

#include "assay/session.h"
#include "base/input.h"
#include "base/output_file.h"
#include "base/units.h"
#include "cli/arguments.h"
#include "cli/loading.h"
#include "cli/printing.h"
#include "cli/record.h"
#include "cli/regressions.h"
#include "cli/report_page.h"
#include "cli/shell.h"
#include "cli/terminal.h"
#include "cli/view.h"
#include "export/convert/target.h"

namespace assay::cli {
namespace {

constexpr size_t kTopRows = 20;
constexpr size_t kTreeRows = 40;
constexpr size_t kLargestScript = size_t{64} << 20;

// Nothing if the user is at a terminal, and gets a shell.
std::optional<std::string> FindScript(const Arguments& arguments) {
  const std::string path = arguments.sql_file.empty() ? "-" : arguments.sql_file;
  if (path == "-" && std::ranges::count(arguments.traces, "-") > 0)
    throw Error("the trace takes standard input, so give the SQL as an argument or with -f");
  if (arguments.sql_file.empty() && isatty(STDIN_FILENO) != 0) return std::nullopt;
  return ReadText(path, kLargestScript, "SQL");
}

Purpose PurposeOf(Command command) {
  switch (command) {
    case Command::kVerify: return Purpose::kVerify;
    case Command::kSched: return Purpose::kSched;
    case Command::kCriticalPath:
    case Command::kGpu:
    case Command::kConvert:
    case Command::kView:
    case Command::kReport:
    case Command::kQuery: return Purpose::kAny;
    default: return Purpose::kTotals;
  }
}

// Also by another name, such as /dev/stdout.
bool IsStandardOutput(const std::string& path) {
  struct stat named {};
  struct stat standard {};
  return path == "-" || (stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
                         named.st_dev == standard.st_dev && named.st_ino == standard.st_ino);
}

void CheckTarget(const Arguments& arguments) {
  const convert::Target target = convert::ResolveTarget(arguments.converted, arguments.to);
  if (target.is_binary() && IsStandardOutput(arguments.converted) && isatty(STDOUT_FILENO) != 0)
    throw Error("the output is binary, and not for a terminal: give -o FILE, or a pipe");
}

// Settles what can be settled before a load, which may be long.
void Prepare(Arguments& arguments) {
  const bool converts = arguments.command == Command::kConvert;
  const std::string& output = converts ? arguments.converted : arguments.output;
  for (const std::string& input : arguments.traces) RefuseToReplace(input, output);
  RefuseToReplace(arguments.sql_file, output);
  if (converts) CheckTarget(arguments);
  const bool is_svg =
      arguments.command == Command::kFlame && !arguments.folded && arguments.format == OutputFormat::kText;
  if (is_svg && arguments.output.empty() && isatty(STDOUT_FILENO) != 0) {
    throw Error("a flame graph is an SVG file: give -o flame.svg, or --folded for text");
  }
  if (arguments.command == Command::kReport && arguments.output.empty() && isatty(STDOUT_FILENO) != 0)
    throw Error("a report is an HTML file: give -o report.html");
  const auto is_any_of = [&](std::initializer_list<Command> commands) {
    return std::ranges::count(commands, arguments.command) > 0;
  };
  using enum Command;
  // Debug information is slow to read, so only results that show inlined functions pay for it.
  arguments.load.inlined_frames =
      arguments.inlined_frames.value_or(is_any_of({kConvert, kTree, kFlame, kView, kReport}));
  arguments.load.details = is_any_of({kConvert, kQuery, kAux, kLog, kDraws, kReplay, kView});
  arguments.load.purpose = PurposeOf(arguments.command);
  if (arguments.command != Command::kQuery) return;

  if (!arguments.sql) arguments.sql = FindScript(arguments);
  if (!arguments.sql && !arguments.output.empty()) throw Error("-o needs SQL, as an argument or with -f");
  if (arguments.sql && arguments.sql->find_first_not_of(" \t\r\n") == std::string::npos)
    throw Error("the SQL is empty");
}

// A summary describes a damaged trace like any other, and its screen lists the damage. The gate is `verify`.
ExitStatus RunSummary(const Session& session, const Arguments& arguments) {
  Report report = session.Summary(arguments.filter);
  PrintReport(arguments, report);
  if (arguments.format == OutputFormat::kText && isatty(STDOUT_FILENO) != 0) {
    std::erase_if(report.caveats, [](const Caveat& caveat) { return caveat.kind == Caveat::Kind::kLoss; });
  }
  PrintCaveats(report.caveats);
  return report.verdict == Verdict::kUnmeasurable ? kUnmeasurable : kDone;
}

ExitStatus RunFlame(const Session& session, const Arguments& arguments) {
  const Flame flame =
      session.Fold({arguments.filter, arguments.weight, arguments.by_thread, arguments.load.inlined_frames});
  if (arguments.format != OutputFormat::kText) return Show(arguments, flame.Stacks());
  if (flame.report().verdict != Verdict::kUnmeasurable) {
    Deliver(arguments, [&](const Sink& sink) { arguments.folded ? flame.WriteFolded(sink) : flame.WriteSvg(sink); });
  }
  PrintCaveats(flame.report().caveats);
  return StatusOf(flame.report());
}

ExitStatus RunConvert(const Session& session, const Arguments& arguments) {
  const bool takes_standard_output = IsStandardOutput(arguments.converted);
  const Report report = session.Convert(arguments.converted, {arguments.filter, arguments.to, arguments.weight});
  if (!takes_standard_output) return Show(arguments, report);
  PrintCaveats(report.caveats);
  return StatusOf(report);
}

ExitStatus RunQuery(Session& session, const Arguments& arguments) {
  if (!arguments.sql) {
    RunShell(session, arguments);
    return kDone;
  }
  Report report = session.Query(*arguments.sql);
  if (arguments.format == OutputFormat::kCsv && report.tables.size() > 1) {
    report.caveats.push_back(
        {Caveat::Kind::kScope, fmt::format("CSV holds one table, the last of {}", report.tables.size())});
  }
  return Show(arguments, report);
}

// A capture is read in order, so two are read side by side.
ExitStatus RunReplay(Arguments arguments, size_t limit) {
  arguments.replay.limit = limit;
  std::vector<std::string>& traces = arguments.traces;
  if (traces.size() == 1) return Show(arguments, Load(arguments.traces, arguments.load).Replay(arguments.replay));
  if (traces.size() > 2) throw Error("replay takes one capture or two");
  if (traces[0] == "-" && traces[1] == "-") throw Error("standard input can be read only once");
  auto second = std::async(std::launch::async, Session::Open, traces[1], arguments.load);
  traces.pop_back();
  const Session first = Load(arguments.traces, arguments.load);
  return Show(arguments, first.Replay(second.get(), arguments.replay));
}

ExitStatus Run(Arguments arguments) {
  if (arguments.command == Command::kRecord) {
    arguments.traces = Record(arguments);
    arguments.command = Command::kSummary;
  }
  Prepare(arguments);
  const auto limit = [&](size_t in_text) {
    return arguments.limit.value_or(arguments.format == OutputFormat::kText ? in_text : 0);
  };
  if (arguments.command == Command::kReplay) return RunReplay(arguments, limit(kTopRows));
  if (arguments.command == Command::kDiff) return RunDiff(arguments);
  if (arguments.command == Command::kView) RunView(arguments);
  if (arguments.command == Command::kCheck) return RunCheck(arguments);
  Session session = Load(arguments.traces, arguments.load);
  const bool is_by_function = arguments.command == Command::kTop || arguments.command == Command::kSamples;
  const bool inlined = is_by_function ? arguments.inlined_frames.value_or(session.Holds().counts_inlined_frames)
                                      : arguments.load.inlined_frames;
  switch (arguments.command) {
    case Command::kRecord:
    case Command::kSummary: return RunSummary(session, arguments);
    case Command::kVerify: return Show(arguments, session.Verify(arguments.verify));
    case Command::kTop:
      return Show(arguments,
                  session.Top({arguments.filter, arguments.order, arguments.weight, limit(kTopRows), inlined}));
    case Command::kTree:
      return Show(arguments, session.Tree({arguments.filter, arguments.weight, arguments.bottom_up, arguments.by_thread,
                                           limit(kTreeRows), inlined}));
    case Command::kFlame: return RunFlame(session, arguments);
    case Command::kSamples:
      return Show(arguments, session.Samples({arguments.filter, arguments.groups, limit(kTopRows), inlined,
                                              arguments.interval_ns}));
    case Command::kAux: return Show(arguments, session.Aux({arguments.filter, limit(kTopRows)}));
    case Command::kSched:
      return Show(arguments, session.Sched({arguments.filter, arguments.by_thread, limit(kTopRows)}));
    case Command::kCriticalPath:
      return Show(arguments, session.CriticalPath({arguments.filter, arguments.via, limit(kTopRows)}));
    case Command::kGpu: return Show(arguments, session.Gpu({arguments.filter, arguments.steps, limit(kTopRows)}));
    case Command::kLog:
      return Show(arguments, session.Log({arguments.filter, arguments.kinds, arguments.channels, limit(0)}));
    case Command::kFrames:
      return Show(arguments, session.Frames({arguments.filter, arguments.hitch_ns, limit(kTopRows)}));
    case Command::kDraws:
      return Show(arguments, arguments.draw ? session.DrawAt(*arguments.draw)
                                            : session.Draws({arguments.filter, arguments.frame, limit(0)}));
    case Command::kReplay:
    case Command::kDiff:
    case Command::kView:
    case Command::kCheck: break;
    case Command::kReport: return RunReport(session, arguments);
    case Command::kConvert: return RunConvert(session, arguments);
    case Command::kQuery: return RunQuery(session, arguments);
  }
  return kBadUsage;
}

std::string DescribeExhaustion() {
  std::string limit = "this machine gives no more";
  for (const auto& [resource, flag] : {std::pair(RLIMIT_AS, 'v'), std::pair(RLIMIT_DATA, 'd')}) {
    if (rlimit set{}; getrlimit(resource, &set) == 0 && set.rlim_cur != RLIM_INFINITY)
      limit = fmt::format("the limit is {} (ulimit -{})", FormatBytes(set.rlim_cur), flag);
  }
  return "out of memory: " + limit;
}

}  // namespace
}  // namespace assay::cli

int main(int argc, char** argv) {
  using namespace assay::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the file size limit then fails like any other.
  try {
    auto parsed = ParseArguments(argc, argv);
    auto* arguments = std::get_if<Arguments>(&parsed);
    return arguments != nullptr ? Run(std::move(*arguments)) : std::get<ExitStatus>(parsed);
  } catch (const std::bad_alloc&) {
    PrintError(DescribeExhaustion());
  } catch (const std::exception& error) {
    PrintError(error.what());
  }
  return kBadUsage;
}
