#include "cli/view.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <future>
#include <thread>

#include "base/output_file.h"
#include "base/program.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "server/site.h"

namespace assay::cli {
namespace {

using std::chrono_literals::operator""ms;

// Without a display, xdg-open would start a browser in this terminal.
void OpenBrowser(const std::string& address) {
  if (Environment("DISPLAY").empty() && Environment("WAYLAND_DISPLAY").empty() && Environment("BROWSER").empty())
    return;
  std::thread([address] { RunProgram({"xdg-open", address}); }).detach();
}

std::unique_ptr<server::Subject> LoadSubject(const Arguments& arguments, server::Routes& routes) {
  LoadOptions options = arguments.load;
  options.on_progress = [&](const LoadProgress& progress) { routes.SetProgress(progress); };
  Session head = Load(arguments.traces, options);
  options.offsets.clear();
  std::vector<Session> bases;
  bases.reserve(arguments.base.size());
  for (const std::string& base : arguments.base) bases.push_back(Load({base}, options));
  return std::make_unique<server::Subject>(std::move(head), std::move(bases), uint64_t{arguments.sql_megabytes} << 20);
}

}  // namespace

void RunView(const Arguments& arguments) {
  if (std::ranges::count(arguments.traces, "-") + std::ranges::count(arguments.base, "-") > 1)
    throw Error("standard input can be read only once");
  // There is nothing to save, and a load or a query need not be waited for.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int /*signal*/) { _exit(kDone); });
  server::Routes routes;
  const server::Site site(routes, arguments.port);
  auto loading = std::async(std::launch::async, [&] { return LoadSubject(arguments, routes); });
  // A file that is missing or is no trace gets no address. A long load is watched from the page.
  if (loading.wait_for(100ms) == std::future_status::ready) routes.SetSubject(loading.get());
  WriteAll(STDOUT_FILENO, site.address() + "\n", "standard output");
  if (arguments.opens_browser) OpenBrowser(site.address());
  try {
    if (loading.valid()) routes.SetSubject(loading.get());
  } catch (const std::exception& error) {
    routes.SetFailure(error.what());
    std::this_thread::sleep_for(1000ms);  // For a page that is open to hear of it.
    throw;
  }
  PrintCaveats(routes.subject().verified.caveats);
  if (isatty(STDERR_FILENO) != 0) PrintCaveats(std::vector<Caveat>{{Caveat::Kind::kScope, "serving until Ctrl-C"}});
  for (;;) pause();
}

}  // namespace assay::cli
