#include "export/text_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "export/exact_text.h"
#include "export/palette.h"

namespace assay {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kBarWidth = 8;
constexpr size_t kNarrowestName = 16;
constexpr size_t kWidestPadding = 200;
constexpr size_t kDeepestIndent = 24;

// In eighths of a column.
std::string Bar(double share) {
  static constexpr std::array<std::string_view, 9> kBlocks = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  auto eighths = static_cast<size_t>(std::lround(std::clamp(share, 0.0, 1.0) * 8 * kBarWidth));
  std::string bar;
  for (size_t column = 0; column < kBarWidth; ++column) {
    const size_t filled = std::min<size_t>(eighths, 8);
    bar += kBlocks[filled];
    eighths -= filled;
  }
  return bar;
}

// Rounded down, so that a window from there holds the moment.
std::string MomentText(Int128 ts, Timebase timebase) {
  if (timebase.is_in_ticks) return fmt::to_string(ts);
  const Int128 microseconds = std::max<Int128>(ts - timebase.start, 0) / 1000;
  return fmt::format("{}.{:06}s", microseconds / 1'000'000, microseconds % 1'000'000);
}

class TextTable {
 public:
  TextTable(const Table& table, Timebase timebase, const TextOptions& options)
      : table_(table),
        timebase_(timebase),
        palette_(options.colour),
        depth_column_(table.Find("depth")),
        indent_(table.title.empty() ? "" : "  ") {
    for (size_t index = 0; index < table.fields().size(); ++index) {
      if (!table.fields()[index].title.empty()) columns_.push_back(Measure(index));
    }
    std::stable_partition(columns_.begin(), columns_.end(), [](const Layout& column) { return !IsName(column.style); });
    if (options.width > 0) FitNames(options.width);
  }

  void Write(BufferedSink& out) const {
    if (!table_.title.empty()) out << palette_.Bold(Printable(table_.title)) << "\n";
    out << palette_.Dim(Row([&](const Layout& column) { return Title(column.index); }, std::nullopt)) << "\n";
    for (size_t row = 0; row < table_.size(); ++row) {
      out << Row([&](const Layout& column) { return Cell(row, column.index); }, row) << "\n";
    }
    if (!table_.footer.empty()) out << indent_ << palette_.Dim("(" + table_.footer + ")") << "\n";
  }

 private:
  struct Layout {
    size_t index;
    Style style;
    size_t width;
    bool is_text;
  };

  std::string Title(size_t column) const { return Printable(table_.fields()[column].title); }

  std::string Cell(size_t row, size_t column) const {
    const Style style = table_.fields()[column].style;
    const std::string text = CellText(table_.At(row, column), style, timebase_);
    return style == Style::kOutline ? Indentation(row) + text : text;
  }

  // Past a point, the depth is a number: indenting a deep tree in full would take the square of its size.
  std::string Indentation(size_t row) const {
    const auto depth = depth_column_ ? static_cast<size_t>(std::get<Int128>(table_.At(row, *depth_column_))) : 0;
    return std::string(2 * std::min(depth, kDeepestIndent), ' ') +
           (depth > kDeepestIndent ? fmt::format("[{}] ", depth) : "");
  }

  Layout Measure(size_t index) const {
    const Style style = table_.fields()[index].style;
    constexpr size_t kAlignsTables = 7;  // As wide as "12.3 ms", so that one screen's tables line up.
    Layout column = {index, style, style == Style::kPlain || style == Style::kText ? 0 : kAlignsTables, IsName(style)};
    if (style != Style::kShare) column.width = std::max(column.width, DisplayWidth(Title(index)));
    for (size_t row = 0; row < table_.size(); ++row) {
      column.width = std::max(column.width, DisplayWidth(Cell(row, index)));
      column.is_text |= std::holds_alternative<std::string_view>(table_.At(row, index));
    }
    return column;
  }

  static size_t FullWidth(const Layout& column) {
    return column.width + (column.style == Style::kShare ? 1 + kBarWidth : 0);
  }

  // Narrow names keep their width, and wide ones share what is left.
  void FitNames(size_t width) {
    std::vector<Layout*> names;
    size_t used = indent_.size() + kGap * (columns_.size() - 1);
    for (Layout& column : columns_) {
      if (IsName(column.style)) {
        names.push_back(&column);
      } else {
        used += FullWidth(column);
      }
    }
    std::sort(names.begin(), names.end(), [](const Layout* a, const Layout* b) { return a->width < b->width; });
    for (size_t left = names.size(); Layout * name : names) {
      name->width = std::min(name->width, std::max((width - std::min(width, used)) / left--, kNarrowestName));
      used += name->width;
    }
  }

  template <class TextOf>
  std::string Row(const TextOf& text_of, std::optional<size_t> row) const {
    std::string line(indent_);
    for (const Layout& column : columns_) {
      const std::string text = IsName(column.style) ? Shorten(text_of(column), column.width) : text_of(column);
      const bool spans_bar = column.style == Style::kShare && !row;
      const size_t width = std::min(spans_bar ? FullWidth(column) - 2 : column.width, kWidestPadding);
      const std::string padding(width - std::min(width, DisplayWidth(text)), ' ');
      if (spans_bar) line += "  ";
      line += spans_bar || column.is_text ? text + padding : padding + text;
      if (column.style == Style::kShare && row) {
        const Value share = table_.At(*row, column.index);
        line += " " + palette_.Accent(Bar(std::holds_alternative<double>(share) ? std::get<double>(share) : 0));
      }
      line.append(kGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return line;
  }

  const Table& table_;
  Timebase timebase_;
  Palette palette_;
  std::optional<size_t> depth_column_;
  std::string_view indent_;
  std::vector<Layout> columns_;
};

}  // namespace

std::string CellText(const Value& value, Style style, Timebase timebase) {
  if (std::holds_alternative<std::monostate>(value))
    return style == Style::kPlain                             ? "NULL"
           : IsName(style)                                    ? "(unnamed)"
           : style == Style::kText || style == Style::kLength ? ""
                                                              : "-";
  if (const auto* integer = std::get_if<Int128>(&value)) {
    if (style == Style::kCount) return FormatCount(*integer);
    if (style == Style::kDuration || style == Style::kLength) return TimeFormatter(timebase.is_in_ticks)(*integer);
    if (style == Style::kMoment) return MomentText(*integer, timebase);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    if (style == Style::kShare) return fmt::format("{:.1f}%", 100 * *real);
    if (style == Style::kChange) return FormatChange(*real);
  }
  return Printable(ExactText(value));
}

bool IsShownAsText(const Table& table) {
  return std::any_of(table.fields().begin(), table.fields().end(), [&](const Field& field) {
    return !field.title.empty() && (table.size() > 0 || field.style == Style::kPlain);
  });
}

void WriteTextTable(const Table& table, Timebase timebase, const TextOptions& options, BufferedSink& out) {
  TextTable(table, timebase, options).Write(out);
}

}  // namespace assay
