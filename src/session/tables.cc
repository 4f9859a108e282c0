#include "model/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "assay/arrow.h"
#include "base/text.h"
#include "export/arrow_columns.h"
#include "session/state.h"

namespace assay {

Report Session::Tables() const {
  const Trace& trace = state_->Detailed("a table");
  Report report = {.caveats = QueryCaveats(trace)};
  Table& rows = report.tables.emplace_back(
      "rows", std::vector<Field>{{"name", "Table", Style::kText}, {"columns", "Columns", Style::kText}});
  for (const TableSchema& table : DescribeTables(trace, state_->workers)) {
    std::string columns;
    for (const ColumnSchema& column : table.columns) columns += (columns.empty() ? "" : ", ") + column.name;
    rows.AddRow({table.name, columns});
  }
  return state_->Timed(std::move(report));
}

void ExportArrow(std::shared_ptr<const Session> session, std::string_view table, ArrowArrayStream* stream) {
  const Session::State& state = *session->state_;
  const std::vector<TableSchema> tables = DescribeTables(state.Detailed("a table"), state.workers);
  const auto found = std::ranges::find(tables, table, &TableSchema::name);
  if (found == tables.end()) throw Error(fmt::format("there is no table {}", Excerpt(table)));
  const size_t rows = found->prepare ? found->prepare() : found->rows;
  StartArrowStream({std::move(session), rows, ArrowColumnsOf(*found, rows, state.trace.dictionary), &state.workers},
                   stream);
}

}  // namespace assay
