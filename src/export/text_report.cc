#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "assay/output.h"
#include "base/text.h"
#include "export/buffered_sink.h"
#include "export/palette.h"
#include "export/text_table.h"

namespace assay {
namespace {

void WriteOverview(std::span<const Line> lines, const Palette& palette, BufferedSink& out) {
  size_t label_width = 0;
  for (const Line& line : lines) label_width = std::max(label_width, line.label.size());
  for (const Line& line : lines) {
    if (!line.lead.empty() || !line.text.empty()) {
      out << palette.Dim(line.label) << std::string(label_width + 2 - line.label.size(), ' ');
      out << palette.Toned(line.tone, Printable(line.lead)) << (line.lead.empty() || line.text.empty() ? "" : "  ");
    }
    out << Printable(line.text) << "\n";
  }
}

void WriteSuggestions(std::span<const Suggestion> suggestions, const TextOptions& options, BufferedSink& out) {
  const Palette palette(options.colour);
  // A path that would need escapes to be shown could not be pasted, and neither can a pipe be read again.
  std::string trace;
  for (const std::string& word : options.trace_words) trace += " " + ShellWord(word);
  const auto is_usable = [](const std::string& word) {
    return (!word.starts_with('-') || word.starts_with("--offset=")) && !word.starts_with("/dev/") &&
           Printable(word) == word;
  };
  constexpr size_t kMostWords = 4;
  if (trace.empty() || options.trace_words.size() > kMostWords || !std::ranges::all_of(options.trace_words, is_usable))
    trace = " TRACE";
  std::vector<std::string> commands;
  size_t width = 0;
  size_t purpose_width = 0;
  for (const Suggestion& each : suggestions) {
    commands.push_back(
        fmt::format("assay {}{}{}{}", each.command, trace, each.options.empty() ? "" : " ", each.options));
    width = std::max(width, DisplayWidth(commands.back()));
    purpose_width = std::max(purpose_width, each.purpose.size());
  }
  const bool has_room = options.width == 0 || width + purpose_width + 6 <= options.width;
  out << palette.Bold("Next") << "\n";
  for (size_t index = 0; index < commands.size(); ++index) {
    out << "  " << palette.Accent(commands[index]);
    if (has_room)
      out << std::string(width + 2 - DisplayWidth(commands[index]), ' ')
          << palette.Dim("# " + suggestions[index].purpose);
    out << "\n";
  }
}

}  // namespace

void WriteText(const Report& report, const TextOptions& options, const Sink& sink) {
  BufferedSink out(sink);
  bool is_first = true;
  const auto start_section = [&] { out << (std::exchange(is_first, false) ? "" : "\n"); };
  if (!report.overview.empty()) {
    start_section();
    WriteOverview(report.overview, Palette(options.colour), out);
  }
  for (const Table& table : report.tables) {
    if (!IsShownAsText(table)) continue;
    start_section();
    WriteTextTable(table, report.timebase, options, out);
  }
  if (!report.suggestions.empty()) {
    start_section();
    WriteSuggestions(report.suggestions, options, out);
  }
  out.Flush();
}

}  // namespace assay
