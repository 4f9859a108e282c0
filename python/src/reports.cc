#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include "bindings.h"
#include "export/arrow_abi.h"

namespace assay::python {
namespace {

// A path in a message need not be UTF-8.
nb::str Decoded(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::object ToPython(const Value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) return Decoded(*text);
  if (const auto* real = std::get_if<double>(&value)) return nb::float_(*real);
  if (const auto* truth = std::get_if<bool>(&value)) return nb::bool_(*truth);
  const auto* integer = std::get_if<Int128>(&value);
  if (integer == nullptr) return nb::none();
  const auto narrow = static_cast<int64_t>(*integer);
  return narrow == *integer ? nb::int_(narrow) : nb::int_(Decoded(fmt::to_string(*integer)));
}

// Text is a view into the object.
Value FromPython(nb::handle cell) {
  if (cell.is_none()) return {};
  if (nb::isinstance<nb::bool_>(cell)) return nb::cast<bool>(cell);
  if (nb::isinstance<nb::float_>(cell)) return nb::cast<double>(cell);
  if (nb::isinstance<nb::str>(cell)) return nb::cast<std::string_view>(cell);
  const nb::int_ whole(cell);
  return Int128{nb::cast<int64_t>(whole >> nb::int_(64))} << 64 | PyLong_AsUnsignedLongLongMask(whole.ptr());
}

void StartTable(Table* self, const std::vector<std::string>& keys) {
  std::vector<Field> fields;
  fields.reserve(keys.size());
  for (const std::string& key : keys) fields.push_back({key, key, Style::kText});
  new (self) Table("rows", std::move(fields));
}

void AddRow(Table& table, const nb::list& row) {
  std::vector<Value> cells;
  for (const nb::handle cell : row) cells.push_back(FromPython(cell));
  if (cells.size() != table.fields().size()) throw nb::value_error("a row needs a cell for each column");
  table.AddRow(cells);
}

// Takes the table's rows.
Report ReportOf(Table& table, std::optional<std::string_view> verdict, const std::vector<std::string>& caveats) {
  Report report;
  for (const Verdict each : {Verdict::kPass, Verdict::kFail, Verdict::kUnmeasurable}) {
    if (verdict == VerdictName(each)) report.verdict = each;
  }
  report.tables.push_back(std::exchange(table, Table()));
  for (const std::string& text : caveats) report.caveats.push_back({Caveat::Kind::kScope, text});
  return report;
}

nb::list Cells(const Table& table, size_t column) {
  nb::list cells;
  for (size_t row = 0; row < table.size(); ++row) cells.append(ToPython(table.At(row, column)));
  return cells;
}

Table FirstRows(const Table& table, std::vector<Field> fields, size_t most) {
  Table first(table.key, std::move(fields));
  first.title = table.title;
  first.footer = table.size() > most ? fmt::format("the first {} of {} rows", most, table.size()) : table.footer;
  std::vector<Value> cells(table.fields().size());
  for (size_t row = 0; row < std::min(most, table.size()); ++row) {
    for (size_t column = 0; column < cells.size(); ++column) cells[column] = table.At(row, column);
    first.AddRow(cells);
  }
  return first;
}

// What fits a screen.
Report Abridged(const Report& report, size_t most_rows) {
  Report abridged = {.overview = report.overview, .caveats = report.caveats, .timebase = report.timebase};
  for (const Table& table : report.tables) abridged.tables.push_back(FirstRows(table, table.fields(), most_rows));
  return abridged;
}

// With every column, under its key and exact, as a program gets it.
Report AbridgedTable(const Table& table, size_t most_rows) {
  std::vector<Field> fields = table.fields();
  for (Field& field : fields) field = {field.key, field.key, Style::kPlain, field.type};
  Report abridged;
  abridged.tables.push_back(FirstRows(table, std::move(fields), most_rows));
  return abridged;
}

template <auto kWrite>
nb::str Rendered(const Report& report) {
  return Written([&](const Sink& sink) { kWrite(report, sink); });
}

void BindTable(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def("__init__", StartTable)
      .def("add_row", AddRow, nb::sig("def add_row(self, row: list[typing.Any], /) -> None"))
      .def_ro("key", &Table::key)
      .def_rw("footer", &Table::footer)
      .def("__len__", &Table::size)
      .def_prop_ro("columns",
                   [](const Table& table) {
                     std::vector<std::string> keys;
                     for (const Field& field : table.fields()) keys.push_back(field.key);
                     return keys;
                   })
      .def("cells", Cells, nb::sig("def cells(self, column: int, /) -> list[typing.Any]"))
      .def("stream",
           [](const std::shared_ptr<const Table>& table) {
             return StreamCapsule([&](ArrowArrayStream* stream) { ExportArrow(table, stream); });
           })
      .def("abridged", AbridgedTable);
}

}  // namespace

nb::str Written(const std::function<void(const Sink&)>& write) {
  std::string text;
  {
    const nb::gil_scoped_release unlocked;
    write([&](std::string_view piece) { text += piece; });
  }
  return Decoded(text);
}

nb::object StreamCapsule(const std::function<void(ArrowArrayStream*)>& start) {
  auto stream = std::make_unique<ArrowArrayStream>();
  {
    const nb::gil_scoped_release unlocked;
    start(stream.get());
  }
  return nb::capsule(stream.release(), "arrow_array_stream", [](void* pointer) noexcept {
    const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(pointer));
    if (owned->release != nullptr) owned->release(owned.get());
  });
}

void BindReports(nb::module_& module) {
  nb::class_<Report> report(module, "Report");
  BindTable(module);
  report.def_static("of", ReportOf, nb::arg("table"), nb::arg("verdict").none(), nb::arg("caveats"))
      .def_ro("facts", &Report::facts)
      .def_ro("main_table", &Report::main_table)
      .def_prop_ro(
          "verdict",
          [](const Report& self) { return self.verdict ? std::optional(VerdictName(*self.verdict)) : std::nullopt; })
      .def_prop_ro("tables",
                   [](const Report& self) {
                     std::vector<const Table*> tables;
                     tables.reserve(self.tables.size());
                     for (const Table& table : self.tables) tables.push_back(&table);
                     return tables;
                   })
      .def_prop_ro("caveats",
                   [](const Report& self) {
                     std::vector<std::pair<nb::str, bool>> caveats;
                     caveats.reserve(self.caveats.size());
                     for (const auto& [kind, text] : self.caveats)
                       caveats.emplace_back(Decoded(text), kind == Caveat::Kind::kLoss);
                     return caveats;
                   })
      .def("abridged", Abridged)
      .def("text",
           [](const Report& self, size_t width) {
             return Written([&](const Sink& sink) { WriteText(self, {.width = width}, sink); });
           })
      .def("json", Rendered<WriteJson>)
      .def("csv", Rendered<WriteCsv>)
      .def("html", Rendered<WriteHtml>)
      .def("markdown", Rendered<WriteMarkdown>)
      .def("junit", Rendered<WriteJunit>);
}

}  // namespace assay::python
