#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string_view>

#include "assay/options.h"
#include "assay/report.h"

namespace assay::cli {

// Empty if it is not set.
std::string_view Environment(const char* name);

// A terminal that is not dumb, with NO_COLOR unset.
bool WantsColour(int descriptor);
// COLUMNS if it is set, and otherwise 0 unless it is a terminal.
size_t TerminalWidth(int descriptor);

// These write to standard error.
void PrintError(std::string_view message);
void PrintCaveats(std::span<const Caveat> caveats);

// Appears on a terminal once a load has taken a while, and leaves nothing behind.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Update(const LoadProgress& progress);

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_draw_ = Clock::now() + std::chrono::milliseconds(300);
  bool is_shown_ = false;
};

}  // namespace assay::cli
