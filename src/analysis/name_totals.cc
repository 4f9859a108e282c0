#include "analysis/name_totals.h"

#include <algorithm>
#include <utility>

namespace assay {
namespace {

// Totals by name, with one more for what has none.
class NameTable {
 public:
  explicit NameTable(const Dictionary& dictionary) : dictionary_(dictionary), totals_(dictionary.string_count() + 1) {}

  NameTotal& operator[](StringId name) { return totals_[name ? name.index : totals_.size() - 1]; }

  std::vector<NameTotal> Sorted(const Selection& selection) const {
    std::vector<NameTotal> sorted;
    for (size_t index = 0; index < totals_.size(); ++index) {
      NameTotal total = totals_[index];
      total.name = index + 1 < totals_.size() ? StringId::At(index) : StringId{};
      if ((total.count > 0 || total.total > 0) && selection.Matches(total.name)) sorted.push_back(total);
    }
    std::sort(sorted.begin(), sorted.end(), [&](const NameTotal& a, const NameTotal& b) {
      if (a.self != b.self) return a.self > b.self;
      return std::pair(dictionary_[a.name], !a.name) < std::pair(dictionary_[b.name], !b.name);
    });
    return sorted;
  }

 private:
  const Dictionary& dictionary_;
  std::vector<NameTotal> totals_;
};

// Adds each stack's weight, with that of the stacks below it, to its function, unless a caller is the same function.
void AddOutermostTotals(const Trace& trace, const std::vector<Int128>& weights, NameTable& names) {
  const size_t count = trace.callsites.size();
  std::vector<CallsiteId> first_child(count + 1);  // The last entry lists the roots.
  std::vector<CallsiteId> next_sibling(count);
  for (size_t index = 0; index < count; ++index) {
    const CallsiteId parent = trace.callsites[index].parent;
    next_sibling[index] = std::exchange(first_child[parent ? parent.index : count], CallsiteId::At(index));
  }
  std::vector<uint32_t> times_on_stack(trace.dictionary.string_count() + 1);
  const auto name_of = [&](CallsiteId id) { return trace.frames[trace.callsites[id.index].frame.index].name; };
  const auto on_stack = [&](StringId name) -> uint32_t& {
    return times_on_stack[name ? name.index : times_on_stack.size() - 1];
  };

  for (CallsiteId at = first_child[count]; at;) {
    if (on_stack(name_of(at))++ == 0) names[name_of(at)].total += weights[at.index];
    CallsiteId next = first_child[at.index];
    for (; at && !next; at = trace.callsites[at.index].parent) {
      --on_stack(name_of(at));
      next = next_sibling[at.index];
    }
    at = next;
  }
}

}  // namespace

Totals SumSlices(const Selection& selection) {
  const Trace& trace = selection.trace();
  NameTable names(trace.dictionary);
  Totals totals;
  for (const TimelineId timeline : selection.timelines()) {
    IntervalUnion busy;
    uint64_t slices = 0;
    selection.ForEachSlice(timeline, [&](const SliceTimes& times) {
      const StringId name = trace.SliceName(times.row);
      NameTotal& total = names[name];
      ++total.count;
      total.open += trace.slices.dur[times.row] == kOpenDuration ? 1 : 0;
      total.total += times.total();
      total.self += times.self;
      totals.all_self += times.self;
      if (!selection.Matches(name)) return;
      busy.Add(times.start, times.end);
      ++slices;
    });
    if (slices > 0) totals.timelines.push_back({timeline, slices, busy.length()});
  }
  totals.names = names.Sorted(selection);
  return totals;
}

Totals SumSamples(const Selection& selection, Weight weight) {
  const Trace& trace = selection.trace();
  NameTable names(trace.dictionary);
  Totals totals;
  std::vector<Int128> weights(trace.callsites.size());
  for (const Sample& sample : trace.samples) {
    if (!selection.Includes(sample)) continue;
    const int64_t amount = weight == Weight::kCount ? 1 : sample.weight;
    NameTotal& total =
        names[sample.callsite ? trace.frames[trace.callsites[sample.callsite.index].frame.index].name : StringId{}];
    ++total.count;
    total.self += amount;
    totals.all_self += amount;
    (sample.callsite ? weights[sample.callsite.index] : total.total) += amount;
  }
  for (size_t index = weights.size(); index-- > 0;) {
    if (const CallsiteId parent = trace.callsites[index].parent) weights[parent.index] += weights[index];
  }
  AddOutermostTotals(trace, weights, names);
  totals.names = names.Sorted(selection);
  return totals;
}

Value NameCell(const Trace& trace, StringId name) { return name ? Value(trace.dictionary[name]) : Value(); }

Value Share(Int128 part, Int128 whole) {
  return whole > 0 ? Value(static_cast<double>(part) / static_cast<double>(whole)) : Value();
}

}  // namespace assay
