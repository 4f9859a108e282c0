#include "cli/arguments.h"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>
#include <vector>

#include "assay/error.h"
#include "base/decimal.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/command_list.h"
#include "cli/values.h"
#include "export/convert/target.h"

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

// A word from a list, in any case.
template <class Target, class Enum = decltype(std::optional(std::declval<Target>()))::value_type>
CLI::Option* AddChoice(CLI::App& app, const std::string& flag, Target& target, const std::vector<std::string>& words,
                       const std::string& help) {
  const auto choose = [&target, words, flag](const std::string& word) {
    const auto found = std::find(words.begin(), words.end(), CLI::detail::to_lower(word));
    if (found == words.end())
      throw Error(fmt::format("{} takes {}, not {}", flag, fmt::join(words, ", "), Excerpt(word)));
    target = static_cast<Enum>(found - words.begin());
  };
  return app.add_option_function<std::string>(flag, choose, help)->type_name(fmt::to_string(fmt::join(words, "|")));
}

CLI::Option* AddLength(CLI::App& app, const std::string& flag, std::optional<int64_t>& target,
                       const std::string& help) {
  const auto parse = [&target, flag](const std::string& text) {
    target = Moment::Parse(text).ns;
    if (target <= 0) throw Error(flag + " must be above 0");
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("TIME");
}

template <class Target>
CLI::Option* AddCount(CLI::App& app, const std::string& flags, Target& target, const std::string& help) {
  const auto parse = [&target, flags](const std::string& text) {
    const std::optional<int64_t> count = ParseInteger(text);
    if (!count || !std::in_range<uint32_t>(*count)) {
      throw Error(fmt::format("{} takes a whole number, not {}", flags.substr(flags.find("--")), Excerpt(text)));
    }
    target = static_cast<uint32_t>(*count);
  };
  return app.add_option_function<std::string>(flags, parse, help)->type_name("N");
}

CLI::Option* AddRepeatable(CLI::App& app, const std::string& flag, std::vector<std::string>& target,
                           const std::string& help) {
  // Read as plain strings, since a list option would take "[abc]" for a list.
  const auto append = [&target](const std::string& value) { target.push_back(value); };
  return app.add_option_function<std::string>(flag, append, help)->trigger_on_parse();
}

void AddFilters(CLI::App& app, Filter& filter, const std::string& name_help) {
  const auto add_moment = [&](const std::string& flag, std::optional<Moment>& target, const std::string& help) {
    return app
        .add_option_function<std::string>(
            flag, [&target](const std::string& text) { target = Moment::Parse(text); }, help)
        ->type_name("TIME");
  };
  for (CLI::Option* option : {
           add_moment("--from", filter.from, "An offset from the start (1.5s, 200ms), or a timestamp in ns"),
           add_moment("--until", filter.until, "Likewise; not included"),
           AddRepeatable(app, "--process", filter.processes, "By id, name or label; may be repeated")
               ->type_name("GLOB"),
           AddRepeatable(app, "--thread", filter.threads, "By id or name; may be repeated")->type_name("GLOB"),
           AddRepeatable(app, "--name", filter.names, name_help)->type_name("GLOB"),
           AddChoice(app, "--tracks", filter.tracks, {"auto", "threads", "async", "all"},
                     "Which slices; auto is threads, if they have any"),
           app.add_flag("--samples", filter.samples, "Use samples rather than slices"),
           app.add_option_function<std::string>(
                  "--event", [&filter](const std::string& name) { filter.event = name; }, "Use samples of this kind")
               ->type_name("NAME"),
       }) {
    option->group("Filters");
  }
}

// For the commands that have no choice between slices and samples.
void AddPlainFilters(CLI::App& app, Filter& filter, const std::string& name_help) {
  AddFilters(app, filter, name_help);
  for (const char* const flag : {"--tracks", "--samples", "--event"}) app.remove_option(app.get_option(flag));
}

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
    AddSummary();
    AddVerify();
    AddTop();
    AddTree();
    AddFlame();
    AddSamples();
    AddAux();
    AddSched();
    AddCriticalPath();
    AddGpu();
    AddLog();
    AddFrames();
    AddDraws();
    AddReplay();
    AddDiff();
    AddCheck();
    AddQuery();
    AddConvert();
    AddRecord();
    AddView();
    AddReport();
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

  CLI::App& AddCommand(Command command, const std::string& name, const std::string& purpose,
                       const std::string& examples) {
    CLI::App& app = *app_.add_subcommand(name, purpose)->group("Commands")->footer("Examples:\n" + examples);
    app.callback([this, command] { arguments_.command = command; });
    // Words are expected rather than extra, since the parser takes an extra "[abc]" for a list.
    app.add_option("TRACE", arguments_.traces, "Files, folders or archives, or - for standard input")
        ->required()
        ->type_name("")
        ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size)
        ->allow_extra_args(false)
        ->take_all();
    std::vector<std::string> formats = {"text", "json", "csv"};
    if (command == Command::kDiff || command == Command::kCheck) formats.emplace_back("markdown");
    if (command == Command::kCheck) formats.emplace_back("junit");
    AddChoice(app, "--format", arguments_.format, formats, "JSON and CSV are exact, and have every row");
    app.add_option("-o,--output", arguments_.output, "Write to a file, whole or not at all")->type_name("FILE");
    AddCount(app, "--threads", arguments_.load.threads, "One for each core by default");
    AddCount(app, "--chunk-bytes", arguments_.load.chunk_bytes, "How much one thread parses at a time")->group("");
    app.add_option_function<std::string>(
           "--frequency", [this](const std::string& text) { arguments_.load.frequency_hz = ParseFrequency(text); },
           "Of an RTOS trace's timer, such as 48MHz")
        ->type_name("HZ");
    app.add_option_function<std::string>(
           "--offset", [this](const std::string& text) { arguments_.load.offsets.push_back(ParseOffset(text)); },
           "Move an input, or all but the first, by hand; may be repeated")
        ->trigger_on_parse()
        ->type_name("[INPUT=]TIME");
    AddSymbolOptions(app);
    return app;
  }

  void AddSymbolOptions(CLI::App& app) {
    app.add_option("--symfs", arguments_.load.symfs, "The root under which a recording's binaries are")
        ->type_name("DIR")
        ->group("Symbols");
    app.add_option("--kallsyms", arguments_.load.kallsyms, "The recorded machine's /proc/kallsyms")
        ->type_name("FILE")
        ->group("Symbols");
  }

  void AddInlining(CLI::App& app, bool is_default) {
    const auto add = [&](const std::string& flag, bool value, const std::string& help) {
      app.add_flag_callback(
             flag, [this, value] { arguments_.inlined_frames = value; }, help)
          ->group(value == is_default ? "" : "Symbols");
    };
    add("--inline", true, "Count inlined functions on their own");
    add("--no-inline", false, "Count inlined functions as their callers");
  }

  void AddStackOptions(CLI::App& app) {
    AddChoice(app, "--weight", arguments_.weight, {"period", "count"}, "What a sample counts for");
  }

  void AddSummary() {
    CLI::App& app = AddCommand(Command::kSummary, "summary", "What is this, can I trust it, what is hot? The default",
                               "  assay trace.json.gz\n"
                               "  assay summary trace.json --from 2s --until 2.5s\n"
                               "  curl -s $URL | assay summary - --format json");
    AddFilters(app, arguments_.filter, "Only these names");
  }

  void AddVerify() {
    CLI::App& app = AddCommand(Command::kVerify, "verify", "Is it whole and consistent? Sets the exit status",
                               "  assay verify trace.json\n"
                               "  assay verify trace.json --allow unclosed_slice,end_without_begin");
    app.add_flag("--strict", arguments_.verify.strict, "Fail on warnings too");
    AddAllow(app);
  }

  void AddAllow(CLI::App& app) {
    app.add_option("--allow", arguments_.verify.allow, "Excuse these findings")
        ->type_name("CODE")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  void AddTop() {
    CLI::App& app = AddCommand(Command::kTop, "top", "The heaviest names, with percentiles",
                               "  assay top trace.json --sort p99\n"
                               "  assay top trace.json --thread 'stream *' --format csv");
    AddChoice(app, "--sort", arguments_.order, {"self", "total", "count", "p50", "p99", "max", "name"},
              "Self by default");
    AddCount(app, "-n,--limit", arguments_.limit, "The most rows: 20 in text by default; 0 for all");
    AddStackOptions(app);
    AddInlining(app, false);
    AddFilters(app, arguments_.filter, "Only these names");
  }

  void AddTree() {
    CLI::App& app = AddCommand(Command::kTree, "tree", "The call tree, checked to add up",
                               "  assay tree trace.json --name 'ProfilerStep*'\n"
                               "  assay tree trace.json --bottom-up --samples");
    app.add_flag("--bottom-up", arguments_.bottom_up, "From where time is spent to its callers");
    app.add_flag("--by-thread", arguments_.by_thread, "A root for each thread");
    AddCount(app, "-n,--limit", arguments_.limit, "The heaviest nodes: 40 in text by default; 0 for all");
    AddInlining(app, true);
    AddStackOptions(app);
    AddFilters(app, arguments_.filter, "Only these names and what is under them");
  }

  void AddFlame() {
    CLI::App& app = AddCommand(Command::kFlame, "flame", "A flame graph as SVG, or folded stacks",
                               "  assay flame trace.json -o flame.svg\n"
                               "  assay flame trace.json --folded --by-thread");
    app.add_flag("--folded", arguments_.folded, "Folded stacks rather than SVG");
    app.add_flag("--by-thread", arguments_.by_thread, "A root for each thread");
    AddInlining(app, true);
    AddStackOptions(app);
    AddFilters(app, arguments_.filter, "Only these names and what is under them");
  }

  void AddSamples() {
    CLI::App& app = AddCommand(Command::kSamples, "samples", "Samples by function or by zone, with their interval",
                               "  assay samples perf.data --event cache-misses\n"
                               "  assay samples trace.json --by zone");
    AddChoice(app, "--by", arguments_.groups, {"function", "zone"},
              "A zone is the innermost slice of a sample's thread");
    AddLength(app, "--interval", arguments_.interval_ns, "The sampler's interval, if the trace does not say");
    AddCount(app, "-n,--limit", arguments_.limit, "The most rows: 20 in text by default; 0 for all");
    AddInlining(app, false);
    AddFilters(app, arguments_.filter, "Only these names");
  }

  void AddAux() {
    CLI::App& app = AddCommand(Command::kAux, "aux", "Hardware-trace streams: their losses, and what they show",
                               "  assay aux perf.data --symfs ./rootfs\n"
                               "  assay aux perf.data --name 'hash_*' --format json");
    AddCount(app, "-n,--limit", arguments_.limit, "The most functions and addresses: 20 in text by default; 0 for all");
    AddPlainFilters(app, arguments_.filter, "Only these functions");
  }

  void AddSched() {
    CLI::App& app = AddCommand(Command::kSched, "sched", "Tasks: CPU share, latency, blocking, inversions",
                               "  assay sched ram.bin\n"
                               "  assay sched trace.psf --thread 'Control*' --from 2s --format json");
    app.add_flag("--by-thread", arguments_.by_thread, "Keep threads of one name apart");
    AddCount(app, "-n,--limit", arguments_.limit, "The most rows in a table: 20 in text by default; 0 for all");
    AddPlainFilters(app, arguments_.filter, "Only these queues, locks and heaps");
  }

  void AddCriticalPath() {
    CLI::App& app = AddCommand(Command::kCriticalPath, "critical-path", "What the end was waiting for",
                               "  assay critical-path trace.json --name 'ProfilerStep*'\n"
                               "  assay critical-path perf.data --thread make\n"
                               "  assay critical-path run.katra --format json");
    AddChoice(app, "--via", arguments_.via, {"auto", "causes", "wakeups", "flows"},
              "Which dependencies; auto is the first that the trace has");
    AddCount(app, "-n,--limit", arguments_.limit,
             "The longest epochs, names and parts: 20 in text by default; 0 for all");
    AddPlainFilters(app, arguments_.filter, "A path for each of these slices or epochs");
    app.get_option("--thread")->description("Where a path may end, by id or name; may be repeated");
  }

  void AddGpu() {
    CLI::App& app = AddCommand(Command::kGpu, "gpu", "GPU time by device and step: compute, communication, idle",
                               "  assay gpu trace.json.gz\n"
                               "  assay gpu trace.json --step 'iteration *' --name '*gemm*' --format json");
    AddRepeatable(app, "--step", arguments_.steps, "The slices that mark a step; 'ProfilerStep#*' by default")
        ->type_name("GLOB");
    AddCount(app, "-n,--limit", arguments_.limit, "The most rows in a table: 20 in text by default; 0 for all");
    AddPlainFilters(app, arguments_.filter, "List only these kernels");
  }

  void AddLog() {
    CLI::App& app = AddCommand(Command::kLog, "log", "The events in order, as readable lines",
                               "  assay log ram.bin --kind message\n"
                               "  assay log trace.psf --name BusMutex --from 41ms --until 47ms");
    AddCount(app, "-n,--limit", arguments_.limit, "The most rows, from the first; all by default");
    AddPlainFilters(app, arguments_.filter, "Only these events, or those on these objects");
    app.add_option("--kind", arguments_.kinds,
                   "Any of message, call, switch, interrupt, ready, tick, slice, counter, sample, ftrace, loss")
        ->type_name("KIND")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->group("Filters");
    AddRepeatable(app, "--channel", arguments_.channels, "Only messages on these channels")
        ->type_name("GLOB")
        ->group("Filters");
  }

  void AddFrames() {
    CLI::App& app = AddCommand(Command::kFrames, "frames", "Frame times, and what grew in each hitch",
                               "  assay frames game.pftrace\n"
                               "  assay frames trace.json --name DrawFrame --hitch 16.7ms");
    AddLength(app, "--hitch", arguments_.hitch_ns, "A longer frame is a hitch; twice the median by default");
    AddCount(app, "-n,--limit", arguments_.limit, "The most frames and hitches: 20 in text by default; 0 for all");
    AddPlainFilters(app, arguments_.filter, "The slices that are frames");
  }

  void AddDraws() {
    CLI::App& app = AddCommand(Command::kDraws, "draws", "The draws, or everything that one saw",
                               "  assay draws game.trace --frame 2 --name 'scene/hud*'\n"
                               "  assay draws game.trace --at 17");
    CLI::Option* const at = AddCount(app, "--at", arguments_.draw, "The shaders and state of this draw, from 0");
    AddCount(app, "-n,--limit", arguments_.limit, "The most rows, from the first; all by default");
    AddPlainFilters(app, arguments_.filter, "By function, marker path or label");
    AddCount(app, "--frame", arguments_.frame, "Only this frame, from 0")->group("Filters");
    for (CLI::Option* const option : app.get_options([](CLI::Option* each) { return each->get_group() == "Filters"; }))
      at->excludes(option);
  }

  void AddReplay() {
    CLI::App& app = AddCommand(Command::kReplay, "replay", "Do two captures draw the same? Sets the exit status",
                               "  assay replay old.trace new.trace\n"
                               "  assay replay old.trace new.trace --level shader --pixels\n"
                               "  assay replay new.trace --expect $(cat baseline.digest)");
    app.get_option("TRACE")->description("Two captures to compare, or one for its digest");
    ReplayOptions& replay = arguments_.replay;
    AddChoice(app, "--level", replay.level, {"call", "shader", "uniform", "resource", "state"},
              "Each adds to those before; state by default");
    app.add_option_function<std::string>(
           "--expect", [&replay](const std::string& digest) { replay.expect = digest; },
           "What one capture's digest must be")
        ->type_name("DIGEST");
    CLI::Option* const pixels = app.add_flag_callback(
        "--pixels", [&replay] { replay.image_folder = "."; }, "Also have apitrace draw both, and compare the images");
    app.add_option_function<std::string>(
           "--images", [&replay](const std::string& folder) { replay.image_folder = folder; },
           "Where the first that differ are written; here by default")
        ->type_name("DIR")
        ->needs(pixels);
    AddCount(app, "-n,--limit", arguments_.limit, "The most differences: 20 in text by default; 0 for all");
  }

  void AddDiff() {
    CLI::App& app = AddCommand(Command::kDiff, "diff", "What got slower, and is it beyond noise?",
                               "  assay diff old.json new.json\n"
                               "  assay diff --base old/*.json --head new/*.json --fail-on-slower --format markdown\n"
                               "  assay diff old.data new.data -o changes.svg");
    app.get_option("TRACE")->description("The base and the head, if each has one run")->required(false);
    app.get_option("--output")->description("Write to a file; one that ends in .svg gets a flame graph");
    for (const auto& [flag, runs, help] : {std::tuple("--base", &arguments_.base, "The runs before the change"),
                                           std::tuple("--head", &arguments_.head, "The runs after it")}) {
      app.add_option(flag, *runs, help)->type_name("TRACE");
    }
    AddChoice(app, "--by", arguments_.diff.by, {"name", "path"}, "What is matched; a path is a name with its callers");
    app.add_option_function<std::string>(
           "--threshold", [this](const std::string& text) { arguments_.diff.threshold = ParseThreshold(text); },
           "Smaller changes are ignored; 5% by default")
        ->type_name("PERCENT");
    app.add_flag("--exact-names", arguments_.diff.exact_names, "Keep step numbers and addresses in names");
    app.add_flag("--fail-on-slower", arguments_.fail_on_slower, "Exit with 1 if something is slower");
    AddCount(app, "-n,--limit", arguments_.limit, "The most rows in a table: 10 in text by default; 0 for all");
    AddStackOptions(app);
    AddInlining(app, false);
    AddFilters(app, arguments_.filter, "Only these names");
  }

  void AddCheck() {
    CLI::App& app = AddCommand(Command::kCheck, "check", "Is it within its budgets? Sets the exit status",
                               "  assay check trace.json --budgets budgets.toml --init\n"
                               "  assay check trace.json --budgets budgets.toml --format junit -o budgets.xml");
    app.add_option("--budgets", arguments_.budgets, "TOML, with a [[budget]] for each")->type_name("FILE");
    app.add_flag("--init", arguments_.proposes_budgets, "Propose budgets from the trace, as that file or the output");
    AddAllow(app);
  }

  void AddConvert() {
    CLI::App& app = AddCommand(Command::kConvert, "convert", "Another format, and what it cannot hold",
                               "  assay convert ram.bin -o ram.pftrace\n"
                               "  assay convert big.json --from 2s --until 2.5s -o piece.json\n"
                               "  assay convert perf.data -o cycles.pb.gz --event cycles\n"
                               "  assay convert trace.pftrace --to json | jq '.traceEvents | length'");
    app.remove_option(app.get_option("--output"));
    app.get_option("--format")->description("Of the report on what was written");
    app.add_option("-o,--output", arguments_.converted,
                   ".pftrace, .json, .pprof, .speedscope.json, .folded or .assay; a further .gz compresses")
        ->type_name("FILE");
    app.add_option_function<std::string>(
           "--to", [this](const std::string& word) { arguments_.to = convert::ParseTargetFormat(word); },
           "The format, whatever the extension; without -o, to standard output")
        ->type_name("perfetto|json|pprof|speedscope|folded|assay");
    AddInlining(app, true);
    AddStackOptions(app);
    AddFilters(app, arguments_.filter, "Only these names and what is under them");
  }

  void AddRecord() {
    CLI::App& app = *app_.add_subcommand("record", "Profile a command with perf, then summarise")->group("Commands");
    app.footer("Examples:\n  assay record -- make -j8\n  assay record -o run.data --call-graph fp -F 4999 -- ./server");
    app.callback([this] {
      arguments_.command = Command::kRecord;
      if (arguments_.traces.empty()) arguments_.traces = {"perf.data"};
    });
    RecordOptions& record = arguments_.record;
    app.add_option_function<std::string>(
           "-o,--output", [this](const std::string& path) { arguments_.traces = {path}; },
           "Where the recording goes; perf.data by default")
        ->type_name("FILE");
    AddRepeatable(app, "-e,--event", record.events, "As perf names it; may be repeated")->type_name("NAME");
    AddCount(app, "-F,--frequency", record.frequency, "Samples a second; 999 by default");
    app.add_option("--call-graph", record.call_graph, "As perf takes it: dwarf (the default), dwarf,SIZE, fp or lbr")
        ->type_name("HOW");
    AddChoice(app, "--format", arguments_.format, {"text", "json", "csv"}, "For the summary");
    AddCount(app, "--threads", arguments_.load.threads, "For reading the recording");
    AddSymbolOptions(app);
    app.add_option("COMMAND", record.command, "What to run, after --")->type_name("");
  }

  void AddView() {
    CLI::App& app = AddCommand(Command::kView, "view", "A timeline in the browser, for a trace of any size",
                               "  assay view trace.json.gz\n"
                               "  assay view --base old.json new.json\n"
                               "  assay view trace.json --port 9001 --no-open");
    for (const char* const flag : {"--format", "--output"}) app.remove_option(app.get_option(flag));
    AddRepeatable(app, "--base", arguments_.base, "An earlier run to compare with; may be repeated")
        ->type_name("TRACE");
    AddCount(app, "--port", arguments_.port, "On 127.0.0.1; any that is free by default");
    app.add_flag_callback(
        "--no-open", [this] { arguments_.opens_browser = false; }, "Only print the address");
    AddCount(app, "--sql-memory", arguments_.sql_megabytes, "Megabytes for SQL from the page; 2048 by default");
    AddInlining(app, true);
  }

  void AddReport() {
    CLI::App& app = AddCommand(Command::kReport, "report", "One HTML file: verdict, main tables and flame graph",
                               "  assay report trace.json -o report.html\n"
                               "  assay report perf.data --process make -o report.html");
    app.remove_option(app.get_option("--format"));
    AddCount(app, "-n,--limit", arguments_.limit, "The most rows in a table: 30 by default; 0 for all");
    AddInlining(app, true);
    AddFilters(app, arguments_.filter, "Only these names");
  }

  void AddQuery() {
    CLI::App& app = AddCommand(
        Command::kQuery, "query", "SQL on Perfetto's tables; a shell if no SQL is given",
        "  assay query trace.json 'select name, sum(self_dur) from slice group by 1 order by 2 desc limit 9'\n"
        "  assay query trace.json -f report.sql --format csv\n"
        "  assay query trace.json");
    app.get_option("TRACE")->description("Traces, and then one or more SQL statements as the last word");
    app.add_option("-f,--file", arguments_.sql_file, "Read the SQL from a file")->type_name("FILE");
    AddInlining(app, false);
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
