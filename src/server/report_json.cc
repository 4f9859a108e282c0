#include "server/report_json.h"

#include <array>
#include <numeric>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "export/exact_text.h"
#include "export/palette.h"
#include "export/text_table.h"

namespace assay::server {
namespace {

constexpr size_t kLongestCell = 4000;
constexpr auto kStyleNames = std::to_array<std::string_view>(
    {"plain", "count", "duration", "share", "name", "outline", "text", "length", "moment", "change"});

void AddCell(const Value& value, Style style, Timebase timebase, Json& json) {
  const auto* const text = std::get_if<std::string_view>(&value);
  if (text != nullptr && text->size() > kLongestCell) {
    json.Add(fmt::format("{}… ({} in all)", PrintableLines(text->substr(0, kLongestCell)), FormatBytes(text->size())));
    json.Add(std::nullopt);
    return;
  }
  json.Add(text != nullptr && style == Style::kText ? PrintableLines(*text) : CellText(value, style, timebase));
  std::holds_alternative<std::monostate>(value) ? json.Add(std::nullopt) : json.Add(ExactText(value));
}

void AddTable(const Table& table, Timebase timebase, size_t most_rows, Json& json) {
  std::vector<size_t> rows(std::min(table.size(), most_rows));
  std::iota(rows.begin(), rows.end(), 0);
  json.Add("key", table.key).Add("title", table.title).Add("is_shown", IsShownAsText(table));
  json.Add("footer",
           rows.size() < table.size() ? fmt::format("the first {} rows", FormatCount(rows.size())) : table.footer);
  json.Objects("columns", table.fields(), [&](const Field& field) {
    json.Add("key", field.key).Add("title", field.title).Add("style", kStyleNames.at(static_cast<size_t>(field.style)));
    json.Add("is_text", IsTextField(field));
  });
  json.List("rows", rows, [&](size_t row) {
    size_t column = 0;
    json.Array(table.fields(),
               [&](const Field& field) { AddCell(table.At(row, column++), field.style, timebase, json); });
  });
}

}  // namespace

void AddReport(const Report& report, Json& json, size_t most_rows) {
  if (report.verdict) json.Add("verdict", VerdictName(*report.verdict));
  json.Add("facts", [&] {
    json.Object([&] {
      for (const Field& fact : report.facts.fields()) json.Add(fact.key, ExactText(report.fact(fact.key)));
    });
  });
  json.Objects("overview", report.overview, [&](const Line& line) {
    json.Add("label", line.label).Add("lead", Printable(line.lead)).Add("text", Printable(line.text));
    json.Add("tone", ToneName(line.tone));
  });
  json.Objects("tables", report.tables, [&](const Table& table) { AddTable(table, report.timebase, most_rows, json); });
  json.Objects("caveats", report.caveats, [&](const Caveat& caveat) {
    json.Add("is_loss", caveat.kind == Caveat::Kind::kLoss).Add("text", Printable(caveat.text));
  });
}

std::string ReportJson(const Report& report, size_t most_rows) {
  return JsonObject([&](Json& json) { AddReport(report, json, most_rows); });
}

}  // namespace assay::server
