#include <string>

#include "assay/output.h"
#include "base/text.h"
#include "export/buffered_sink.h"
#include "export/exact_text.h"

namespace assay {
namespace {

std::string TextCell(std::string_view text) {
  // Line breaks and tabs are safe inside quotes. Other controls would act on a terminal.
  std::string cell = PrintableLines(text);
  // A spreadsheet would run these as formulas.
  if (cell.find_first_of("=+-@\t") == 0) cell.insert(0, "'");
  // Quotes also tell the empty string from unknown.
  if (!cell.empty() && cell.find_first_of("\",;\n\t") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted += '"';
}

}  // namespace

void WriteCsv(const Report& report, const Sink& sink) {
  const Table& table = report.table(report.main_table);
  if (table.fields().empty()) return;
  const bool adds_verdict = &table == &report.facts && report.verdict;
  BufferedSink out(sink);
  if (adds_verdict) out << "verdict,";
  for (const Field& field : table.fields()) out << (&field == table.fields().data() ? "" : ",") << TextCell(field.key);
  out << "\n";
  for (size_t row = 0; row < table.size(); ++row) {
    if (adds_verdict) out << VerdictName(*report.verdict) << ",";
    for (size_t column = 0; column < table.fields().size(); ++column) {
      const Value value = table.At(row, column);
      const auto* text = std::get_if<std::string_view>(&value);
      out << (column == 0 ? "" : ",") << (text != nullptr ? TextCell(*text) : ExactText(value));
    }
    out << "\n";
  }
  out.Flush();
}

}  // namespace assay
