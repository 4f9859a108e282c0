#include "model/dependency_tables.h"

#include <span>
#include <string>
#include <utility>

#include "model/table_columns.h"

namespace assay {
namespace {

using namespace columns;

template <class Flows>
TableSchema FlowTable(std::string name, const Trace& trace, const Flows& flows, size_t rows) {
  return {std::move(name),
          rows,
          {RowNumber("id"), Member("slice_out", flows, &Flow::from), Member("slice_in", flows, &Flow::to),
           Member("arg_set_id", flows, &Flow::arguments),
           Interned("flow_name", trace, [&](size_t row) { return trace.dictionary[flows[row].label].name; }),
           Interned("flow_category", trace, [&](size_t row) { return trace.dictionary[flows[row].label].category; }),
           Member("ts_out", flows, &Flow::from_ts), Member("ts_in", flows, &Flow::to_ts)}};
}

TableSchema EpochTable(const Trace& trace) {
  const auto& epochs = trace.causality.epochs;
  const auto duration = [&](size_t row) {
    return (row + 1 < epochs.size() ? epochs[row + 1].ts : trace.bounds.end) - epochs[row].ts;
  };
  return {"epoch",
          epochs.size(),
          {RowNumber("id"), Member("ts", epochs, &Epoch::ts), MakeColumn("dur", duration),
           Interned("label", trace, [&](size_t row) { return epochs[row].label; })}};
}

TableSchema GpuWorkTable(const Trace& trace) {
  const auto& work = trace.gpu.work;
  return {"gpu_work",
          0,
          {RowNumber("id"), Member("slice_id", work, &GpuWork::slice),
           MakeColumn("device", [&](size_t row) { return trace.gpu.devices[work[row].device].number; }),
           Member("utid", work, &GpuWork::stream),
           MakeTextColumn("kind", [&](size_t row) { return KindName(work[row].kind); }),
           Member("launch_slice_id", work, &GpuWork::launch), Member("operator_slice_id", work, &GpuWork::op)}};
}

// Sets the number of rows, which cannot be read while another thread may be linking.
template <class Rows>
TableSchema OnceLinked(TableSchema table, const Trace& trace, const Rows& rows) {
  constexpr size_t kSlicesInRow = 5;
  table.rows = trace.pending_links ? trace.slices.size() / kSlicesInRow : rows.size();
  table.prepare = [&trace, &rows] {
    trace.Link();
    return rows.size();
  };
  return table;
}

}  // namespace

std::vector<TableSchema> DependencyTables(const Trace& trace) {
  return {FlowTable("flow", trace, trace.flows, trace.flows.size()),
          OnceLinked(FlowTable("implied_flow", trace, trace.implied_flows, 0), trace, trace.implied_flows),
          EpochTable(trace), OnceLinked(GpuWorkTable(trace), trace, trace.gpu.work)};
}

}  // namespace assay
