#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/selection.h"
#include "base/workers.h"

namespace assay {

// A value for each name in a dictionary, and one for what has no name.
template <class T>
class ByName {
 public:
  explicit ByName(const Dictionary& dictionary) : values_(dictionary.string_count() + 1) {}

  T& operator[](StringId name) { return values_[name ? name.index : values_.size() - 1]; }

  template <class Visitor>
  void ForEach(const Visitor& visit) const {
    for (size_t index = 0; index + 1 < values_.size(); ++index) visit(StringId::At(index), values_[index]);
    visit(StringId{}, values_.back());
  }

 private:
  std::vector<T> values_;
};

struct NameTotal {
  StringId name;
  uint64_t count = 0;  // Slices, or samples in the function itself.
  uint64_t open = 0;
  Int128 total = 0;
  Int128 self = 0;
};

struct TimelineTotal {
  TimelineId timeline;
  uint64_t slices = 0;
  Int128 busy = 0;  // The union of its slices.
};

struct Totals {
  std::vector<NameTotal> names;  // Those that match, by the size of their self time and then by name.
  std::vector<TimelineTotal> timelines;
  Int128 all_self = 0;  // Whether the names match or not, and without signs.
};

// Only the first `sorted` names are sure to be in order.
Totals SumSlices(const Selection& selection, const Workers& workers, size_t sorted = SIZE_MAX);
// A function's total counts each sample once, however often the function is in its stack.
Totals SumSamples(const Selection& selection, Weight weight, bool inlined_frames, size_t sorted = SIZE_MAX);

// What orders weights, which are negative where a profile is the difference of two.
inline Int128 Magnitude(Int128 weight) { return weight < 0 ? -weight : weight; }

// A column of weights in some unit: durations are shown as such, and other units in the title.
Field WeightField(std::string key, std::string_view title, std::string_view unit);

// The order of rows that weigh the same. No name comes just after the empty one.
bool IsNameBefore(const Dictionary& dictionary, StringId a, StringId b);

// As a cell: unknown if there is none.
Value NameCell(const Trace& trace, StringId name);
inline Value UnlessEmpty(std::string_view text) { return text.empty() ? Value() : Value(text); }
Value CpuCell(CpuId cpu);
Value Share(Int128 part, Int128 whole);
// How many of `rows` a limit allows, with 0 for all. If it cuts them, the table's footer says so.
size_t LimitRows(size_t rows, size_t limit, Table& table);

}  // namespace assay
