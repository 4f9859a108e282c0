#include "cli/arguments.h"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "assay/error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/command_list.h"
#include "cli/commands.h"

namespace assay::cli {
namespace {

constexpr const char* kFooter = R"(Examples:
  assay trace.json.gz                       What is this, can I trust it, what is hot?
  assay view trace.json.gz                  A timeline in the browser
  assay verify trace.json --strict          Fail a build on a doubtful trace
  assay top trace.json --name 'aten::*'     The heaviest PyTorch operators
  assay flame trace.json -o flame.svg       A flame graph to zoom and search
  assay query trace.json 'select count(*) from slice'
  assay gpu trace.json                      Compute, communication and idle time by step
  assay critical-path run.katra             What the end was waiting for
  assay sched ram.bin                       Task timing and priority inversions on an RTOS
  assay replay old.trace new.trace          The first draw that a change altered
  assay diff --base a*.json --head b*.json  What got slower, beyond noise
  assay check trace.json --budgets ci.toml  Fail a build that is over its budgets
  assay convert ram.bin -o ram.pftrace      For the Perfetto UI, or another tool
  assay convert ranks/ -o run.assay         Merge a folder, and store it to open faster
  assay record -- ./program                 Profile a program with perf, then summarise

TRACE is a file, or - for standard input: Chrome JSON, Perfetto, perf.data, pprof, .cpuprofile,
folded stacks, perf script or ftrace text, Katra, a TraceRecorder stream or RAM dump,
apitrace or GFXReconstruct; plain, gzip or zstd. It may be a stored trace. Several, or a folder,
zip or tar of them, are merged. To ask each of many, use assay-fleet from the Python package.
Exit status: 0 done, pass or same; 1 fail or divergent; 2 bad usage or input; 3 unmeasurable.
'assay COMMAND --help' shows a command's options.)";

// The SQL follows the traces.
void TakeSql(Arguments& arguments) {
  std::error_code ignored;
  const std::string& last = arguments.traces.back();
  if (arguments.traces.size() == 1 || last == "-" || std::filesystem::exists(last, ignored)) return;
  if (!arguments.sql_file.empty())
    throw Error(fmt::format("{} is no file, and --file excludes SQL as an argument", Excerpt(last)));
  arguments.sql = last;
  arguments.traces.pop_back();
}

void TakeSides(Arguments& arguments) {
  std::vector<std::string>& traces = arguments.traces;
  if (arguments.base.empty() && arguments.head.empty() && traces.size() == 2) {
    arguments.base = {traces.front()};
    arguments.head = {traces.back()};
  } else if (arguments.base.empty() || arguments.head.empty() || !traces.empty()) {
    throw Error("diff takes two traces, or any number of runs as --base A... --head B...");
  }
  traces = arguments.base;
  traces.insert(traces.end(), arguments.head.begin(), arguments.head.end());
  if (std::ranges::count(traces, "-") > 1) throw Error("standard input can be read only once");
}

class Parser {
 public:
  Parser() {
    app_.footer(kFooter);
    app_.set_version_flag("--version", "assay " ASSAY_VERSION);
    app_.get_formatter()->column_width(32);
    app_.get_formatter()->label("SUBCOMMAND", "COMMAND TRACE");
    app_.add_option("--generate", generated_, "Print completions for a shell, or the man page")
        ->type_name("bash|zsh|fish|man");
    app_.require_subcommand(0, 1);
    DefineCommands(app_, arguments_);
  }

  std::variant<Arguments, ExitStatus> Parse(std::vector<std::string> words) {
    if (words.empty()) {
      fmt::print(stderr, "{}", app_.help());
      return kBadUsage;
    }
    PutCommandFirst(words);
    const std::string help = IsCommand(words.front()) ? fmt::format("assay {} --help", words.front()) : "assay --help";
    const bool is_record = words.front() == "record";
    // The command is taken as it is, where the parser would split "[a,b]" and drop empty words.
    const auto separator = is_record ? std::find(words.begin(), words.end(), "--") : words.end();
    const std::vector<std::string> command(separator + (separator == words.end() ? 0 : 1), words.end());
    words.erase(separator, words.end());
    std::reverse(words.begin(), words.end());
    try {
      app_.parse(words);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return kDone;
    } catch (const CLI::ParseError& error) {
      throw Error(fmt::format("{}\nSee '{}'.", Printable(error.what()), help));
    }
    if (app_.count("--generate") > 0) {
      WriteAll(STDOUT_FILENO, Generate(ListCommands(), generated_), "standard output");
      return kDone;
    }
    if (is_record && (command.empty() || !arguments_.record.command.empty()))
      throw Error("give the command after --, as in: assay record -- ./program");
    arguments_.record.command = command;
    if (arguments_.command == Command::kQuery) TakeSql(arguments_);
    if (arguments_.command == Command::kDiff) TakeSides(arguments_);
    return std::move(arguments_);
  }

 private:
  bool IsCommand(const std::string& word) const {
    return !app_.get_subcommands([&](const CLI::App* command) { return command->get_name() == word; }).empty();
  }

  CommandList ListCommands() const {
    CommandList list = {{"assay", app_.get_description(), app_.get_footer()}};
    for (const CLI::App* const command : app_.get_subcommands({})) {
      list.commands.push_back({command->get_name(), command->get_description(), command->get_footer()});
      for (const CLI::Option* const option : command->get_options()) {
        if (option->get_lnames().empty() || option->get_group().empty()) continue;
        list.commands.back().options.push_back(
            {option->get_snames().empty() ? "" : option->get_snames().front(), option->get_lnames().front(),
             option->get_expected_min() == 0 ? "" : option->get_type_name(), option->get_description()});
      }
    }
    return list;
  }

  // Allows "assay TRACE", "assay help top", and options ahead of the command.
  void PutCommandFirst(std::vector<std::string>& words) const {
    const std::string first = words.front();
    if (IsCommand(first) || first == "-h" || first == "--help" || first == "--version" ||
        first.starts_with("--generate"))
      return;
    const auto command =
        std::find_if(words.begin(), words.end(), [&](const std::string& word) { return IsCommand(word); });
    std::error_code ignored;
    const bool is_file = std::filesystem::exists(first, ignored);
    if (first == "help" && !is_file) {
      words =
          command == words.end() ? std::vector<std::string>{"--help"} : std::vector<std::string>{*command, "--help"};
    } else if (command != words.end() && first.starts_with('-')) {
      std::rotate(words.begin(), command, command + 1);
    } else if (!is_file && !first.starts_with('-') && words.size() > 1 && !words[1].starts_with('-')) {
      throw Error(fmt::format("{} is neither a command nor a file\nSee 'assay --help'.", Excerpt(first)));
    } else {
      words.insert(words.begin(), "summary");
    }
  }

  CLI::App app_{"Opens a trace, says whether it can be trusted, and answers where the time went.", "assay"};
  Arguments arguments_;
  std::string generated_;
};

}  // namespace

std::variant<Arguments, ExitStatus> ParseArguments(int argc, char** argv) {
  return Parser().Parse({argv + 1, argv + argc});
}

}  // namespace assay::cli
