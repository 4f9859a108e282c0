#include "cli/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "base/decimal.h"
#include "base/text.h"
#include "base/units.h"
#include "export/palette.h"

namespace assay::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

bool IsSmartTerminal(int descriptor) { return isatty(descriptor) != 0 && Environment("TERM") != "dumb"; }

// A failure here has nowhere to be reported.
void Tell(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

std::string_view Environment(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment.
  return value != nullptr ? value : "";
}

bool WantsColour(int descriptor) { return IsSmartTerminal(descriptor) && Environment("NO_COLOR").empty(); }

size_t TerminalWidth(int descriptor) {
  if (const int64_t columns = ParseInteger(Environment("COLUMNS")).value_or(0); columns > 0)
    return static_cast<size_t>(columns);
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void PrintError(std::string_view message) {
  Tell(Palette(WantsColour(STDERR_FILENO)).Toned(Tone::kBad, "assay:") + " " + PrintableLines(message) + "\n");
}

void PrintCaveats(std::span<const Caveat> caveats) {
  const Palette palette(WantsColour(STDERR_FILENO));
  for (const Caveat& caveat : caveats) {
    const std::string text = Printable(caveat.text);
    Tell(caveat.kind == Caveat::Kind::kLoss ? palette.Toned(Tone::kWarning, "warning:") + " " + text + "\n"
                                            : palette.Dim("note: " + text) + "\n");
  }
}

ProgressBar::~ProgressBar() {
  if (is_shown_) Tell(kClearLine);
}

void ProgressBar::Update(const LoadProgress& progress) {
  if (Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
  is_shown_ = IsSmartTerminal(STDERR_FILENO);
  if (!is_shown_) return;

  std::string line = "Reading " + FormatBytes(progress.bytes_read);
  if (progress.file_bytes) {
    constexpr uint64_t kWidth = 24;
    const uint64_t percent = std::min<uint64_t>(100 * progress.bytes_read / *progress.file_bytes, 100);
    std::string bar;
    for (uint64_t column = 0; column < kWidth; ++column) bar += column < percent * kWidth / 100 ? "█" : "░";
    line = fmt::format("Reading {} {:>3}% of {}", bar, percent, FormatBytes(*progress.file_bytes));
  }
  Tell(std::string(kClearLine) + line);
}

}  // namespace assay::cli
