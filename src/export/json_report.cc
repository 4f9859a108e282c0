#include <algorithm>
#include <cmath>
#include <vector>

#include "assay/output.h"
#include "export/buffered_sink.h"
#include "export/exact_text.h"
#include "export/json_text.h"

namespace assay {
namespace {

// JSON has no infinities, and null would say "unknown", so they are strings.
std::string Spell(const Value& value) {
  if (std::holds_alternative<std::monostate>(value)) return "null";
  if (const auto* text = std::get_if<std::string_view>(&value)) return Quote(*text);
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && !std::isfinite(*real) ? Quote(ExactText(value)) : ExactText(value);
}

// Facts of one group are adjacent, so a group is closed when a key leaves it.
void WriteFacts(const Table& facts, BufferedSink& out) {
  std::string group;  // With a dot after each level.
  const auto close_group = [&] {
    group.pop_back();
    group.erase(group.rfind('.') + 1);
    out << "}";
  };
  for (size_t column = 0; column < facts.fields().size(); ++column) {
    const std::string& key = facts.fields()[column].key;
    while (!key.starts_with(group)) close_group();
    out << (column == 0 ? "  " : group.empty() ? ",\n  " : ", ");
    for (size_t dot = key.find('.', group.size()); dot != std::string::npos; dot = key.find('.', group.size())) {
      out << Quote(key.substr(group.size(), dot - group.size())) << ": {";
      group = key.substr(0, dot + 1);
    }
    out << Quote(key.substr(group.size())) << ": " << Spell(facts.At(0, column));
  }
  while (!group.empty()) close_group();
  if (facts.size() > 0) out << ",\n";
}

class TableWriter {
 public:
  TableWriter(const Table& table, BufferedSink& out)
      : table_(table), out_(out), first_column_(table.parent.empty() ? 0 : 1) {
    for (const Field& field : std::span(table.fields()).subspan(first_column_))
      keys_.push_back((keys_.empty() ? "" : ", ") + Quote(field.key) + ": ");
  }

  // A table with a parent writes only the rows that belong to `parent_row`, and goes on from there the next time.
  void Write(std::span<TableWriter> children, size_t parent_row = 0) {
    const std::string_view indent = first_column_ == 0 ? "\n  " : "\n    ";
    const size_t first = row_;
    out_ << Quote(table_.key) << ": [";
    for (; row_ < table_.size() && (first_column_ == 0 || table_.At(row_, 0) == Value(parent_row)); ++row_) {
      out_ << (row_ == first ? "" : ",") << indent << "  {";
      for (size_t key = 0; key < keys_.size(); ++key) out_ << keys_[key] << Spell(table_.At(row_, first_column_ + key));
      for (TableWriter& child : children) {
        out_ << ", ";
        child.Write({}, row_);
      }
      out_ << "}";
    }
    out_ << (row_ == first ? "" : indent) << "]";
  }

 private:
  const Table& table_;
  BufferedSink& out_;
  size_t first_column_;
  std::vector<std::string> keys_;
  size_t row_ = 0;
};

void WriteTable(const Table& table, const Report& report, BufferedSink& out) {
  std::vector<TableWriter> children;
  for (const Table& other : report.tables) {
    if (other.parent == table.key) children.emplace_back(other, out);
  }
  out << "  ";
  TableWriter(table, out).Write(children);
  out << ",\n";
}

}  // namespace

void WriteJson(const Report& report, const Sink& sink) {
  BufferedSink out(sink);
  out << "{\n";
  if (report.verdict) out << "  \"verdict\": " << Quote(VerdictName(*report.verdict)) << ",\n";
  WriteFacts(report.facts, out);
  for (const Table& table : report.tables) {
    if (!table.key.empty() && table.parent.empty()) WriteTable(table, report, out);
  }
  out << "  \"caveats\": [";
  for (const Caveat& caveat : report.caveats)
    out << (&caveat == report.caveats.data() ? "\n    " : ",\n    ") << Quote(caveat.text);
  out << (report.caveats.empty() ? "]\n}\n" : "\n  ]\n}\n");
  out.Flush();
}

}  // namespace assay
