#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "assay/output.h"
#include "base/text.h"
#include "export/buffered_sink.h"
#include "export/text_table.h"

namespace assay {
namespace {

constexpr size_t kLongestMarkdownName = 200;

// Escapes leave a forge free to make links and mentions of "@name", "#12" and addresses. Only code is left alone.
std::string CodeSpan(std::string_view text) {
  size_t longest = 0;
  for (size_t run = 0; const char c : text) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  const std::string fence(longest + 1, '`');
  return fmt::format("{0}{1}{2}{1}{0}", fence, longest > 0 ? " " : "", text);
}

// Figures and our own words read better as they are.
std::string Inline(std::string_view text) {
  const bool is_inert =
      text.find_first_of("\\`*_[]<>&|~#@$!/") == std::string_view::npos && text.find("www.") == std::string_view::npos;
  return is_inert ? std::string(text) : CodeSpan(text);
}

// A table is cut at its bars before anything else is read. Some parsers let a backslash undo the escape of one.
std::string InCell(const std::string& markdown) {
  return absl::StrReplaceAll(markdown, {{"\\|", "\\ \\|"}, {"|", "\\|"}});
}

void WriteMarkdownTable(const Table& table, Timebase timebase, BufferedSink& out) {
  const std::vector<Field>& fields = table.fields();
  const auto write_row = [&](const auto& cell_of) {
    for (size_t column = 0; column < fields.size(); ++column) {
      if (!fields[column].title.empty()) out << "| " << InCell(cell_of(column, fields[column].style)) << " ";
    }
    out << "|\n";
  };
  if (!table.title.empty()) out << "\n**" << Inline(Printable(table.title)) << "**\n";
  out << "\n";
  write_row([&](size_t column, Style) { return Inline(Printable(fields[column].title)); });
  write_row([](size_t, Style style) { return IsName(style) || style == Style::kText ? "---" : "--:"; });
  for (size_t row = 0; row < table.size(); ++row) {
    write_row([&](size_t column, Style style) {
      const std::string text = CellText(table.At(row, column), style, timebase);
      return IsName(style) && !text.empty() ? CodeSpan(Shorten(text, kLongestMarkdownName)) : Inline(text);
    });
  }
  if (!table.footer.empty()) out << "\n(" << Inline(Printable(table.footer)) << ")\n";
}

}  // namespace

void WriteMarkdown(const Report& report, const Sink& sink) {
  BufferedSink out(sink);
  for (const Line& line : report.overview) {
    out << "- " << (line.label.empty() ? "" : line.label + ": ");
    if (!line.lead.empty()) out << "**" << Inline(Printable(line.lead)) << "**" << (line.text.empty() ? "" : " ");
    out << Inline(Printable(line.text)) << "\n";
  }
  for (const Table& table : report.tables) {
    if (IsShownAsText(table)) WriteMarkdownTable(table, report.timebase, out);
  }
  for (const auto& [kind, text] : report.caveats)
    out << "\n> " << (kind == Caveat::Kind::kLoss ? "**Warning:** " : "Note: ") << Inline(Printable(text)) << "\n";
  out.Flush();
}

}  // namespace assay
