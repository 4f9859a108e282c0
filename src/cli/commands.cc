#include "cli/commands.h"

#include <string>
#include <tuple>
#include <vector>

#include "cli/option_kinds.h"
#include "cli/values.h"
#include "export/convert/target.h"

namespace assay::cli {
namespace {

void AddSymbolOptions(CLI::App& app, Arguments& arguments) {
  app.add_option("--symfs", arguments.load.symfs, "The root under which a recording's binaries are")
      ->type_name("DIR")
      ->group("Symbols");
  app.add_option("--kallsyms", arguments.load.kallsyms, "The recorded machine's /proc/kallsyms")
      ->type_name("FILE")
      ->group("Symbols");
}

void AddInlining(CLI::App& app, Arguments& arguments, bool is_default) {
  const auto add = [&](const std::string& flag, bool value, const std::string& help) {
    app.add_flag_callback(
           flag, [&arguments, value] { arguments.inlined_frames = value; }, help)
        ->group(value == is_default ? "" : "Symbols");
  };
  add("--inline", true, "Count inlined functions on their own");
  add("--no-inline", false, "Count inlined functions as their callers");
}

void AddStackOptions(CLI::App& app, Arguments& arguments) {
  AddChoice(app, "--weight", arguments.weight, {"period", "count"}, "What a sample counts for");
}

void AddAllow(CLI::App& app, Arguments& arguments) {
  app.add_option("--allow", arguments.verify.allow, "Excuse these findings")
      ->type_name("CODE")
      ->delimiter(',')
      ->allow_extra_args(false);
}

CLI::App& AddCommand(CLI::App& program, Arguments& arguments, Command command, const std::string& name,
                     const std::string& purpose, const std::string& examples) {
  CLI::App& app = *program.add_subcommand(name, purpose)->group("Commands")->footer("Examples:\n" + examples);
  app.callback([&arguments, command] { arguments.command = command; });
  // Words are expected rather than extra, since the parser takes an extra "[abc]" for a list.
  app.add_option("TRACE", arguments.traces, "Files, folders or archives, or - for standard input")
      ->required()
      ->type_name("")
      ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size)
      ->allow_extra_args(false)
      ->take_all();
  std::vector<std::string> formats = {"text", "json", "csv"};
  if (command == Command::kDiff || command == Command::kCheck) formats.emplace_back("markdown");
  if (command == Command::kCheck) formats.emplace_back("junit");
  AddChoice(app, "--format", arguments.format, formats, "JSON and CSV are exact, and have every row");
  app.add_option("-o,--output", arguments.output, "Write to a file, whole or not at all")->type_name("FILE");
  AddCount(app, "--threads", arguments.load.threads, "One for each core by default");
  AddCount(app, "--chunk-bytes", arguments.load.chunk_bytes, "How much one thread parses at a time")->group("");
  app.add_option_function<std::string>(
         "--frequency", [&arguments](const std::string& text) { arguments.load.frequency_hz = ParseFrequency(text); },
         "Of an RTOS trace's timer, such as 48MHz")
      ->type_name("HZ");
  app.add_option_function<std::string>(
         "--offset", [&arguments](const std::string& text) { arguments.load.offsets.push_back(ParseOffset(text)); },
         "Move an input, or all but the first, by hand; may be repeated")
      ->trigger_on_parse()
      ->type_name("[INPUT=]TIME");
  AddSymbolOptions(app, arguments);
  return app;
}

void AddSummary(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kSummary, "summary",
                             "What is this, can I trust it, what is hot? The default",
                             "  assay trace.json.gz\n"
                             "  assay summary trace.json --from 2s --until 2.5s\n"
                             "  curl -s $URL | assay summary - --format json");
  AddFilters(app, arguments.filter, "Only these names");
}

void AddVerify(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kVerify, "verify", "Is it whole and consistent? Sets the exit status",
                 "  assay verify trace.json\n"
                 "  assay verify trace.json --allow unclosed_slice,end_without_begin");
  app.add_flag("--strict", arguments.verify.strict, "Fail on warnings too");
  AddAllow(app, arguments);
}

void AddTop(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kTop, "top", "The heaviest names, with percentiles",
                             "  assay top trace.json --sort p99\n"
                             "  assay top trace.json --thread 'stream *' --format csv");
  AddChoice(app, "--sort", arguments.order, {"self", "total", "count", "p50", "p99", "max", "name"}, "Self by default");
  AddCount(app, "-n,--limit", arguments.limit, "The most rows: 20 in text by default; 0 for all");
  AddStackOptions(app, arguments);
  AddInlining(app, arguments, false);
  AddFilters(app, arguments.filter, "Only these names");
}

void AddTree(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kTree, "tree", "The call tree, checked to add up",
                             "  assay tree trace.json --name 'ProfilerStep*'\n"
                             "  assay tree trace.json --bottom-up --samples");
  app.add_flag("--bottom-up", arguments.bottom_up, "From where time is spent to its callers");
  app.add_flag("--by-thread", arguments.by_thread, "A root for each thread");
  AddCount(app, "-n,--limit", arguments.limit, "The heaviest nodes: 40 in text by default; 0 for all");
  AddInlining(app, arguments, true);
  AddStackOptions(app, arguments);
  AddFilters(app, arguments.filter, "Only these names and what is under them");
}

void AddFlame(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kFlame, "flame", "A flame graph as SVG, or folded stacks",
                             "  assay flame trace.json -o flame.svg\n"
                             "  assay flame trace.json --folded --by-thread");
  app.add_flag("--folded", arguments.folded, "Folded stacks rather than SVG");
  app.add_flag("--by-thread", arguments.by_thread, "A root for each thread");
  AddInlining(app, arguments, true);
  AddStackOptions(app, arguments);
  AddFilters(app, arguments.filter, "Only these names and what is under them");
}

void AddSamples(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kSamples, "samples",
                             "Samples by function or by zone, with their interval",
                             "  assay samples perf.data --event cache-misses\n"
                             "  assay samples trace.json --by zone");
  AddChoice(app, "--by", arguments.groups, {"function", "zone"}, "A zone is the innermost slice of a sample's thread");
  AddLength(app, "--interval", arguments.interval_ns, "The sampler's interval, if the trace does not say");
  AddCount(app, "-n,--limit", arguments.limit, "The most rows: 20 in text by default; 0 for all");
  AddInlining(app, arguments, false);
  AddFilters(app, arguments.filter, "Only these names");
}

void AddAux(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kAux, "aux", "Hardware-trace streams: their losses, and what they show",
                 "  assay aux perf.data --symfs ./rootfs\n"
                 "  assay aux perf.data --name 'hash_*' --format json");
  AddCount(app, "-n,--limit", arguments.limit, "The most functions and addresses: 20 in text by default; 0 for all");
  AddPlainFilters(app, arguments.filter, "Only these functions");
}

void AddSched(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kSched, "sched", "Tasks: CPU share, latency, blocking, inversions",
                 "  assay sched ram.bin\n"
                 "  assay sched trace.psf --thread 'Control*' --from 2s --format json");
  app.add_flag("--by-thread", arguments.by_thread, "Keep threads of one name apart");
  AddCount(app, "-n,--limit", arguments.limit, "The most rows in a table: 20 in text by default; 0 for all");
  AddPlainFilters(app, arguments.filter, "Only these queues, locks and heaps");
}

void AddCriticalPath(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kCriticalPath, "critical-path", "What the end was waiting for",
                 "  assay critical-path trace.json --name 'ProfilerStep*'\n"
                 "  assay critical-path perf.data --thread make\n"
                 "  assay critical-path run.katra --format json");
  AddChoice(app, "--via", arguments.via, {"auto", "causes", "wakeups", "flows"},
            "Which dependencies; auto is the first that the trace has");
  AddCount(app, "-n,--limit", arguments.limit, "The longest epochs, names and parts: 20 in text by default; 0 for all");
  AddPlainFilters(app, arguments.filter, "A path for each of these slices or epochs");
  app.get_option("--thread")->description("Where a path may end, by id or name; may be repeated");
}

void AddGpu(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kGpu, "gpu", "GPU time by device and step: compute, communication, idle",
                 "  assay gpu trace.json.gz\n"
                 "  assay gpu trace.json --step 'iteration *' --name '*gemm*' --format json");
  AddRepeatable(app, "--step", arguments.steps, "The slices that mark a step; 'ProfilerStep#*' by default")
      ->type_name("GLOB");
  AddCount(app, "-n,--limit", arguments.limit, "The most rows in a table: 20 in text by default; 0 for all");
  AddPlainFilters(app, arguments.filter, "List only these kernels");
}

void AddLog(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kLog, "log", "The events in order, as readable lines",
                             "  assay log ram.bin --kind message\n"
                             "  assay log trace.psf --name BusMutex --from 41ms --until 47ms");
  AddCount(app, "-n,--limit", arguments.limit, "The most rows, from the first; all by default");
  AddPlainFilters(app, arguments.filter, "Only these events, or those on these objects");
  app.add_option("--kind", arguments.kinds,
                 "Any of message, call, switch, interrupt, ready, tick, slice, counter, sample, ftrace, loss")
      ->type_name("KIND")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->group("Filters");
  AddRepeatable(app, "--channel", arguments.channels, "Only messages on these channels")
      ->type_name("GLOB")
      ->group("Filters");
}

void AddFrames(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kFrames, "frames", "Frame times, and what grew in each hitch",
                             "  assay frames game.pftrace\n"
                             "  assay frames trace.json --name DrawFrame --hitch 16.7ms");
  AddLength(app, "--hitch", arguments.hitch_ns, "A longer frame is a hitch; twice the median by default");
  AddCount(app, "-n,--limit", arguments.limit, "The most frames and hitches: 20 in text by default; 0 for all");
  AddPlainFilters(app, arguments.filter, "The slices that are frames");
}

void AddDraws(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kDraws, "draws", "The draws, or everything that one saw",
                             "  assay draws game.trace --frame 2 --name 'scene/hud*'\n"
                             "  assay draws game.trace --at 17");
  CLI::Option* const at = AddCount(app, "--at", arguments.draw, "The shaders and state of this draw, from 0");
  AddCount(app, "-n,--limit", arguments.limit, "The most rows, from the first; all by default");
  AddPlainFilters(app, arguments.filter, "By function, marker path or label");
  AddCount(app, "--frame", arguments.frame, "Only this frame, from 0")->group("Filters");
  for (CLI::Option* const option : app.get_options([](CLI::Option* each) { return each->get_group() == "Filters"; }))
    at->excludes(option);
}

void AddReplay(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kReplay, "replay", "Do two captures draw the same? Sets the exit status",
                 "  assay replay old.trace new.trace\n"
                 "  assay replay old.trace new.trace --level shader --pixels\n"
                 "  assay replay new.trace --expect $(cat baseline.digest)");
  app.get_option("TRACE")->description("Two captures to compare, or one for its digest");
  ReplayOptions& replay = arguments.replay;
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
  AddCount(app, "-n,--limit", arguments.limit, "The most differences: 20 in text by default; 0 for all");
}

void AddDiff(CLI::App& program, Arguments& arguments) {
  CLI::App& app = AddCommand(program, arguments, Command::kDiff, "diff", "What got slower, and is it beyond noise?",
                             "  assay diff old.json new.json\n"
                             "  assay diff --base old/*.json --head new/*.json --fail-on-slower --format markdown\n"
                             "  assay diff old.data new.data -o changes.svg");
  app.get_option("TRACE")->description("The base and the head, if each has one run")->required(false);
  app.get_option("--output")->description("Write to a file; one that ends in .svg gets a flame graph");
  for (const auto& [flag, runs, help] : {std::tuple("--base", &arguments.base, "The runs before the change"),
                                         std::tuple("--head", &arguments.head, "The runs after it")}) {
    app.add_option(flag, *runs, help)->type_name("TRACE");
  }
  AddChoice(app, "--by", arguments.diff.by, {"name", "path"}, "What is matched; a path is a name with its callers");
  app.add_option_function<std::string>(
         "--threshold", [&arguments](const std::string& text) { arguments.diff.threshold = ParseThreshold(text); },
         "Smaller changes are ignored; 5% by default")
      ->type_name("PERCENT");
  app.add_flag("--exact-names", arguments.diff.exact_names, "Keep step numbers and addresses in names");
  app.add_flag("--fail-on-slower", arguments.fail_on_slower, "Exit with 1 if something is slower");
  AddCount(app, "-n,--limit", arguments.limit, "The most rows in a table: 10 in text by default; 0 for all");
  AddStackOptions(app, arguments);
  AddInlining(app, arguments, false);
  AddFilters(app, arguments.filter, "Only these names");
}

void AddCheck(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kCheck, "check", "Is it within its budgets? Sets the exit status",
                 "  assay check trace.json --budgets budgets.toml --init\n"
                 "  assay check trace.json --budgets budgets.toml --format junit -o budgets.xml");
  app.add_option("--budgets", arguments.budgets, "TOML, with a [[budget]] for each")->type_name("FILE");
  app.add_flag("--init", arguments.proposes_budgets, "Propose budgets from the trace, as that file or the output");
  AddAllow(app, arguments);
}

void AddConvert(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kConvert, "convert", "Another format, and what it cannot hold",
                 "  assay convert ram.bin -o ram.pftrace\n"
                 "  assay convert big.json --from 2s --until 2.5s -o piece.json\n"
                 "  assay convert perf.data -o cycles.pb.gz --event cycles\n"
                 "  assay convert trace.pftrace --to json | jq '.traceEvents | length'");
  app.remove_option(app.get_option("--output"));
  app.get_option("--format")->description("Of the report on what was written");
  app.add_option("-o,--output", arguments.converted,
                 ".pftrace, .json, .pprof, .speedscope.json, .folded or .assay; a further .gz compresses")
      ->type_name("FILE");
  app.add_option_function<std::string>(
         "--to", [&arguments](const std::string& word) { arguments.to = convert::ParseTargetFormat(word); },
         "The format, whatever the extension; without -o, to standard output")
      ->type_name("perfetto|json|pprof|speedscope|folded|assay");
  AddInlining(app, arguments, true);
  AddStackOptions(app, arguments);
  AddFilters(app, arguments.filter, "Only these names and what is under them");
}

void AddRecord(CLI::App& program, Arguments& arguments) {
  CLI::App& app = *program.add_subcommand("record", "Profile a command with perf, then summarise")->group("Commands");
  app.footer("Examples:\n  assay record -- make -j8\n  assay record -o run.data --call-graph fp -F 4999 -- ./server");
  app.callback([&arguments] {
    arguments.command = Command::kRecord;
    if (arguments.traces.empty()) arguments.traces = {"perf.data"};
  });
  RecordOptions& record = arguments.record;
  app.add_option_function<std::string>(
         "-o,--output", [&arguments](const std::string& path) { arguments.traces = {path}; },
         "Where the recording goes; perf.data by default")
      ->type_name("FILE");
  AddRepeatable(app, "-e,--event", record.events, "As perf names it; may be repeated")->type_name("NAME");
  AddCount(app, "-F,--frequency", record.frequency, "Samples a second; 999 by default");
  app.add_option("--call-graph", record.call_graph, "As perf takes it: dwarf (the default), dwarf,SIZE, fp or lbr")
      ->type_name("HOW");
  AddChoice(app, "--format", arguments.format, {"text", "json", "csv"}, "For the summary");
  AddCount(app, "--threads", arguments.load.threads, "For reading the recording");
  AddSymbolOptions(app, arguments);
  app.add_option("COMMAND", record.command, "What to run, after --")->type_name("");
}

void AddView(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kView, "view", "A timeline in the browser, for a trace of any size",
                 "  assay view trace.json.gz\n"
                 "  assay view --base old.json new.json\n"
                 "  assay view trace.json --port 9001 --no-open");
  for (const char* const flag : {"--format", "--output"}) app.remove_option(app.get_option(flag));
  AddRepeatable(app, "--base", arguments.base, "An earlier run to compare with; may be repeated")->type_name("TRACE");
  AddCount(app, "--port", arguments.port, "On 127.0.0.1; any that is free by default");
  app.add_flag_callback(
      "--no-open", [&arguments] { arguments.opens_browser = false; }, "Only print the address");
  AddCount(app, "--sql-memory", arguments.sql_megabytes, "Megabytes for SQL from the page; 2048 by default");
  AddInlining(app, arguments, true);
}

void AddReport(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kReport, "report", "One HTML file: verdict, main tables and flame graph",
                 "  assay report trace.json -o report.html\n"
                 "  assay report perf.data --process make -o report.html");
  app.remove_option(app.get_option("--format"));
  AddCount(app, "-n,--limit", arguments.limit, "The most rows in a table: 30 by default; 0 for all");
  AddInlining(app, arguments, true);
  AddFilters(app, arguments.filter, "Only these names");
}

void AddQuery(CLI::App& program, Arguments& arguments) {
  CLI::App& app =
      AddCommand(program, arguments, Command::kQuery, "query", "SQL on Perfetto's tables; a shell if no SQL is given",
                 "  assay query trace.json 'select name, sum(self_dur) from slice group by 1 order by 2 desc limit 9'\n"
                 "  assay query trace.json -f report.sql --format csv\n"
                 "  assay query trace.json");
  app.get_option("TRACE")->description("Traces, and then one or more SQL statements as the last word");
  app.add_option("-f,--file", arguments.sql_file, "Read the SQL from a file")->type_name("FILE");
  AddInlining(app, arguments, false);
}

}  // namespace

void DefineCommands(CLI::App& program, Arguments& arguments) {
  for (const auto add : {AddSummary, AddVerify,       AddTop,   AddTree,    AddFlame,  AddSamples, AddAux,
                         AddSched,   AddCriticalPath, AddGpu,   AddLog,     AddFrames, AddDraws,   AddReplay,
                         AddDiff,    AddCheck,        AddQuery, AddConvert, AddRecord, AddView,    AddReport})
    add(program, arguments);
}

}  // namespace assay::cli
