#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/report.h"

namespace assay {

/// Receives output, a large piece at a time.
using Sink = std::function<void(std::string_view)>;

struct TextOptions {
  bool colour = false;
  size_t width = 0;                      ///< Names are shortened to fit this many columns; 0 leaves them whole.
  std::vector<std::string> trace_words;  ///< What opens the trace on a command line, for the suggested commands.
};

/// Leaves out the caveats, which a terminal program sends to standard error.
void WriteText(const Report& report, const TextOptions& options, const Sink& sink);
void WriteJson(const Report& report, const Sink& sink);
void WriteCsv(const Report& report, const Sink& sink);
/// What text shows, and the caveats, for a pull request.
void WriteMarkdown(const Report& report, const Sink& sink);
/// The same as one element with its styles, for a page or a notebook.
void WriteHtml(const Report& report, const Sink& sink);
/// The report of Session::Check, with a test case for each row.
void WriteJunit(const Report& report, const Sink& sink);

/// Runs `write` into a file that appears whole or not at all. Throws Error if a write fails.
void WriteFile(const std::string& path, const std::function<void(const Sink&)>& write);

}  // namespace assay
