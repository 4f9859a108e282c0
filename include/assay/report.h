#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace assay {

/// Wide enough for any sum of 64-bit times, so that no total overflows.
using Int128 = __int128_t;

/// One cell or fact. Unknown is `std::monostate`, never 0. Text is a view into the table that holds it.
using Value = std::variant<std::monostate, bool, Int128, double, std::string_view>;

template <class T>
Value OrNull(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

/// A comparison says same or divergent where a check says pass or fail.
enum class Verdict : uint8_t { kPass, kFail, kUnmeasurable, kSame, kDivergent };

std::string_view VerdictName(Verdict verdict);

/// How a column is shown to people. JSON and CSV always hold the exact value.
enum class Style : uint8_t {
  kPlain,
  kCount,
  kDuration,
  kShare,    ///< A fraction of 1, drawn with a bar.
  kName,     ///< Shortened to fit the screen.
  kOutline,  ///< A name, indented by the row's `depth` column.
  kText,     ///< Whole, and blank if unknown.
  kLength,   ///< A duration, and blank if there is none.
  kMoment,   ///< A timestamp, shown as a filter would take it.
  kChange,   ///< A relative change, such as 0.15, shown as +15.0%.
};

/// What a column holds, for when no cell shows it.
enum class FieldType : uint8_t { kUnstated, kBool, kInteger, kReal, kText };

struct Field {
  std::string key;    ///< Its name in JSON and CSV.
  std::string title;  ///< Its heading in text. A field without one is left out of text.
  Style style = Style::kPlain;
  FieldType type = FieldType::kUnstated;
};

/// Rows of values, packed at 9 bytes a cell. Text is copied in, once for each distinct string.
class Table {
 public:
  explicit Table(std::string key = "rows", std::vector<Field> fields = {});
  Table(Table&& other) noexcept;
  Table& operator=(Table&& other) noexcept;
  ~Table();

  void AddRow(std::span<const Value> row);
  void AddRow(std::initializer_list<Value> row) { AddRow(std::span(row.begin(), row.size())); }
  /// Widens a table of at most one row by one cell.
  void AddCell(std::string key, const Value& value);

  const std::vector<Field>& fields() const { return fields_; }
  size_t size() const;
  std::optional<size_t> Find(std::string_view key) const;
  Value At(size_t row, size_t column) const;
  /// Throws Error if no field has this key.
  Value At(size_t row, std::string_view key) const;

  std::string key;  ///< Its name in JSON. A table without one only repeats others, for people.
  /// The key of a table whose rows hold this one's, in JSON. The first column gives that row, and never falls.
  std::string parent;
  std::string title;   ///< Shown above it in text.
  std::string footer;  ///< Shown below it in text.

 private:
  class Cells;
  std::vector<Field> fields_;
  std::unique_ptr<Cells> cells_;
};

enum class Tone : uint8_t { kPlain, kGood, kWarning, kBad };

/// A line of a report's opening, for people. Programs get the same from the facts and tables.
struct Line {
  std::string label;
  std::string lead;  ///< Opens the text, coloured by the tone.
  std::string text;
  Tone tone = Tone::kPlain;
};

struct Caveat {
  enum class Kind : uint8_t {
    kLoss,   ///< The trace lacks data that the result needed.
    kScope,  ///< What the result covers or leaves out.
  };
  Kind kind;
  std::string text;
};

struct Suggestion {
  std::string command;  ///< Such as "top".
  std::string options;  ///< What follows the trace's path.
  std::string purpose;
};

struct Timebase {
  int64_t start = 0;         ///< The trace's first timestamp.
  bool is_in_ticks = false;  ///< Times count ticks of an unknown length, even under keys that end in "_ns".
};

/// The result of an analysis or a query. Text, JSON and CSV are all rendered from it.
struct Report {
  /// Set by the commands that judge a trace, and by any that found nothing to measure.
  std::optional<Verdict> verdict;
  /// One row. Dots in a key nest it in JSON: "counts.slices".
  Table facts{"facts"};
  std::vector<Line> overview;
  std::vector<Table> tables;
  std::vector<Caveat> caveats;
  std::vector<Suggestion> suggestions;
  /// The key of the table that CSV holds: one of `tables`, or "facts".
  std::string main_table = "rows";
  Timebase timebase;

  Value fact(std::string_view key) const { return facts.At(0, key); }
  /// Throws Error if no table has this key.
  const Table& table(std::string_view key) const;
};

}  // namespace assay
