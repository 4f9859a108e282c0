#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "assay/output.h"
#include "export/buffered_sink.h"
#include "export/palette.h"
#include "export/text_table.h"
#include "export/xml_text.h"
#include "generated/report_css.h"

namespace assay {
namespace {

constexpr size_t kLongestHtmlName = 300;
constexpr int64_t kDeepestHtmlIndent = 32;

void WriteHtmlOverview(std::span<const Line> lines, BufferedSink& out) {
  out << "<dl>";
  for (const Line& line : lines) {
    out << "<dt>" << Xml(line.label) << "</dt><dd>";
    if (!line.lead.empty()) out << "<b class=\"" << ToneName(line.tone) << "\">" << Xml(line.lead) << "</b> ";
    out << Xml(line.text) << "</dd>";
  }
  out << "</dl>\n";
}

std::string CellStyle(const Table& table, size_t row, size_t column) {
  const Style style = table.fields()[column].style;
  const Value value = table.At(row, column);
  if (const auto* share = std::get_if<double>(&value); share != nullptr && style == Style::kShare)
    return fmt::format(R"( class="share" style="--share:{:.1f}%")", 100 * std::clamp(*share, 0.0, 1.0));
  if (style == Style::kOutline && table.Find("depth")) {
    const auto depth = static_cast<int64_t>(std::get<Int128>(table.At(row, "depth")));
    return fmt::format(R"( class="text" style="--depth:{}")", std::min(depth, kDeepestHtmlIndent));
  }
  return IsTextField(table.fields()[column]) ? R"( class="text")" : "";
}

void WriteHtmlTable(const Table& table, Timebase timebase, BufferedSink& out) {
  const std::vector<Field>& fields = table.fields();
  out << "<table>";
  if (!table.title.empty()) out << "<caption>" << Xml(table.title) << "</caption>";
  out << "<thead><tr>";
  for (const Field& field : fields) {
    if (!field.title.empty())
      out << (IsTextField(field) ? "<th class=\"text\">" : "<th>") << Xml(field.title) << "</th>";
  }
  out << "</tr></thead><tbody>\n";
  for (size_t row = 0; row < table.size(); ++row) {
    out << "<tr>";
    for (size_t column = 0; column < fields.size(); ++column) {
      if (fields[column].title.empty()) continue;
      const std::string text = CellText(table.At(row, column), fields[column].style, timebase);
      out << "<td" << CellStyle(table, row, column) << ">"
          << Xml(IsName(fields[column].style) ? Shorten(text, kLongestHtmlName) : text) << "</td>";
    }
    out << "</tr>\n";
  }
  out << "</tbody></table>\n";
  if (!table.footer.empty()) out << "<p class=\"footer\">" << Xml(table.footer) << "</p>\n";
}

}  // namespace

void WriteHtml(const Report& report, const Sink& sink) {
  BufferedSink out(sink);
  // The last two classes keep a notebook from reading what is between dollar signs as mathematics.
  out << "<div class=\"assay-report tex2jax_ignore mathjax_ignore\"><style>" << kReportCss << "</style>\n";
  if (!report.overview.empty()) WriteHtmlOverview(report.overview, out);
  for (const Table& table : report.tables) {
    if (IsShownAsText(table)) WriteHtmlTable(table, report.timebase, out);
  }
  for (const auto& [kind, text] : report.caveats)
    out << "<p class=\"caveat" << (kind == Caveat::Kind::kLoss ? " loss" : "") << "\">" << Xml(text) << "</p>\n";
  out << "</div>\n";
  out.Flush();
}

}  // namespace assay
