#include "cli/record.h"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include "assay/error.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/terminal.h"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;

std::string Reason(int error) { return std::generic_category().message(error); }

// Leaves the reason in errno.
bool MayProfile(bool kernel_too) {
  perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .size = sizeof attr, .config = PERF_COUNT_SW_CPU_CLOCK};
  attr.exclude_hv = attr.disabled = 1;
  attr.exclude_kernel = !kernel_too;
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
  return descriptor >= 0 && close(descriptor) == 0;
}

// perf's own complaint is a screenful, so the kernel is asked first.
void CheckPermission() {
  if (MayProfile(false)) return;
  const std::string reason = Reason(errno);
  int level = 0;
  std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> level;
  throw Error(fmt::format(
      "the kernel does not permit perf events here: {}\n{}", reason,
      level > 2 && geteuid() != 0
          ? fmt::format("kernel.perf_event_paranoid is {}. Run: sudo sysctl kernel.perf_event_paranoid=2", level)
          : "In a container, add --cap-add PERFMON. Otherwise check that kernel.perf_event_paranoid is at most 2, and "
            "that the kernel has CONFIG_PERF_EVENTS."));
}

// "sched:sched_switch", but not "cycles:uP".
bool IsTracepoint(const std::string& event) {
  const size_t colon = event.find(':');
  return colon != std::string::npos && event.find_first_not_of("ukhIGHpPSDWeb", colon + 1) != std::string::npos;
}

std::vector<std::string> PerfCommand(const RecordOptions& options, const std::string& output) {
  // An odd rate keeps out of step with periodic work, and the clock is the one that other tracers use.
  std::vector<std::string> words = {"perf",          "record",       "--output",        output,
                                    "--clockid",     "monotonic",    "--sample-cpu",    "--switch-events",
                                    "--buildid-all", "--call-graph", options.call_graph};
  // Some kernels refuse the whole event if it asks for callers that the user may not see.
  if (!MayProfile(true)) words.emplace_back("--user-callchains");
  // Tracepoints are wanted every time that they fire.
  if (options.frequency || std::ranges::none_of(options.events, IsTracepoint))
    words.insert(words.end(), {"--freq", std::to_string(options.frequency.value_or(RecordOptions::kFrequency))});
  for (const std::string& event : options.events) words.insert(words.end(), {"--event", event});
  words.emplace_back("--");
  words.insert(words.end(), options.command.begin(), options.command.end());
  return words;
}

volatile std::sig_atomic_t perf_process = 0;

// Signals are for perf and the command, and what they recorded by then is still summarised. A terminal sends Ctrl-C to
// them itself. These are handlers because SIG_IGN would be inherited.
void LeaveSignalsToPerf() {
  for (const int signal : {SIGINT, SIGXFSZ}) std::signal(signal, [](int) {});
  std::signal(SIGTERM, [](int) {
    if (perf_process > 0) kill(perf_process, SIGTERM);
  });
}

int RunPerf(std::vector<std::string> words, std::vector<std::string> environment, bool keeps_standard_output) {
  const std::vector<char*> argv = PointersTo(words);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!keeps_standard_output) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  LeaveSignalsToPerf();
  pid_t child = 0;
  int status = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), PointersTo(environment).data());
  perf_process = child;
  if (error == 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  posix_spawn_file_actions_destroy(&actions);

  if (error == ENOENT) throw Error("perf is not installed. On Debian, run: sudo apt install linux-perf");
  if (error != 0) throw Error("cannot run perf: " + Reason(error));
  return status;
}

// perf writes the size of the data into the header last.
bool IsFinished(const fs::path& recording) {
  constexpr std::streamoff kDataSizeOffset = 48;
  uint64_t size = 0;
  std::ifstream(recording, std::ios::binary).seekg(kDataSizeOffset).read(reinterpret_cast<char*>(&size), sizeof size);
  return size > 0;
}

// Where the programs that have the capture library write, each to a file of its own.
class CaptureFolder {
 public:
  // If it cannot be made, neither can the recording beside it, and perf says so.
  explicit CaptureFolder(const std::string& path) : path_(fs::absolute(path)) {
    std::error_code ignored;
    fs::create_directory(path_, ignored);
  }
  ~CaptureFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  CaptureFolder(const CaptureFolder&) = delete;
  CaptureFolder& operator=(const CaptureFolder&) = delete;

  // Ours, with the variable that switches the library on.
  std::vector<std::string> Environment() const {
    const std::string prefix = "ASSAY_CAPTURE=";
    std::vector<std::string> variables = {prefix + path_.string()};
    for (char** variable = environ; *variable != nullptr; ++variable) {
      if (!std::string_view(*variable).starts_with(prefix)) variables.emplace_back(*variable);
    }
    return variables;
  }

  // The captures that `target` holds are of the recording that has been replaced. False if there are no new ones.
  bool MoveTo(const fs::path& target) const {
    std::error_code error;
    for (const fs::path& old : CapturesIn(target)) fs::remove(old, error);
    rmdir(target.c_str());
    const std::vector<fs::path> captures = CapturesIn(path_);
    for (const fs::path& capture : captures) {
      fs::create_directory(target, error);
      fs::rename(capture, target / capture.filename(), error);
      if (error) throw Error(fmt::format("cannot put the captures in {}: {}", target.string(), error.message()));
    }
    return !captures.empty();
  }

 private:
  static std::vector<fs::path> CapturesIn(const fs::path& folder) {
    std::error_code ignored;
    std::vector<fs::path> captures;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().extension() == ".pftrace") captures.push_back(entry.path());
    }
    return captures;
  }

  fs::path path_;
};

void ReportEnding(int status) {
  if (status == 0) return;
  const std::string ending = WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                                               : fmt::format("was ended by signal {}", WTERMSIG(status));
  PrintCaveats(std::vector<Caveat>{{Caveat::Kind::kScope, "the command " + ending}});
}

}  // namespace

std::vector<std::string> Record(const Arguments& arguments) {
  const std::string& target = arguments.traces.front();
  std::error_code error;
  if (target == "-" || (fs::exists(target, error) && !fs::is_regular_file(target, error)))
    throw Error(fmt::format("a recording needs a regular file, which {} is not", target));
  CheckPermission();

  const std::string draft = fmt::format("{}.{}.part", target, getpid());
  const CaptureFolder captures(draft + ".captures");
  const int status =
      RunPerf(PerfCommand(arguments.record, draft), captures.Environment(), arguments.format == OutputFormat::kText);
  if (!IsFinished(draft)) {
    fs::remove(draft, error);
    throw Error(
        fmt::format("perf recorded nothing of {}; its own message is above.\nIf it was not permitted, lower "
                    "kernel.perf_event_paranoid, or run as root.",
                    ShellWord(arguments.record.command.front())));
  }
  fs::rename(draft, target);
  ReportEnding(status);
  std::vector<std::string> traces = {target};
  if (const std::string folder = target + ".captures"; captures.MoveTo(folder)) traces.push_back(folder);
  return traces;
}

}  // namespace assay::cli
