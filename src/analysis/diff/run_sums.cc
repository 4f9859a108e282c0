#include "analysis/diff/run_sums.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/comparable_name.h"
#include "analysis/loss_scope.h"
#include "analysis/name_totals.h"
#include "analysis/scope.h"
#include "analysis/stack_merger.h"
#include "base/text.h"

namespace assay::diff {
namespace {

// Nearly every recording starts in the middle of some work, and that hides none of the slices that it does hold.
LossScope LossesOf(const Selection& selection) {
  return {selection, std::vector<std::string>{std::string(Describe(Code::kEndWithoutBegin).name),
                                              std::string(Describe(Code::kStepWithoutBegin).name)}};
}

// The weight of one sample in a profile that keeps only sums. 0 if it does not say.
int64_t WeightOfOneSample(const Selection& selection, Weight weight) {
  const SampleEvent* const event = selection.trace().FindEvent(selection.event());
  if (selection.Unit(weight).empty() || event == nullptr) return 1;
  return selection.Unit(weight) == "nanoseconds" ? event->interval_ns.value_or(0)
                                                 : static_cast<int64_t>(event->period.value_or(0));
}

void AddSlice(const SliceTimes& times, Sums& sums) {
  const auto self = static_cast<double>(static_cast<uint64_t>(times.self));
  const double log = std::log(static_cast<float>(std::max(self, 1.0)));
  ++sums.count;
  sums.self += times.self;
  sums.total += times.total();
  sums.squares += self * self;
  sums.logs += log;
  sums.squared_logs += log * log;
}

}  // namespace

bool Quantity::IsComparableTo(const Quantity& other) const {
  // perf adds modifiers, as in "cycles:u" and "cycles/freq=99/".
  const auto stem = [](std::string_view name) { return name.substr(0, name.find_first_of(":/")); };
  const bool are_tracepoints = event.find('_', event.find(':')) != std::string::npos;
  const bool is_same_event = are_tracepoints ? event == other.event : stem(event) == stem(other.event);
  return is_sampled == other.is_sampled && unit == other.unit && (is_same_event || unit == "nanoseconds");
}

std::string Quantity::Describe() const {
  if (!is_sampled) return "slices in " + unit;
  return fmt::format("samples of {}{}", Excerpt(event), unit.empty() ? "" : " in " + Printable(unit));
}

const Sums& Run::operator[](KeyId key) const {
  static const Sums kNone;
  return key < sums.size() ? sums[key] : kNone;
}

RunSums::RunSums(DiffOptions options, DiffKey by) : options_(std::move(options)), by_path_(by == DiffKey::kPath) {}

void RunSums::Add(const Trace& trace, Side side) {
  const Selection selection(trace, options_.filter, options_.weight);
  Run run = {.file = trace.source.name,
             .loss = LossesOf(selection).Anywhere(),
             .caveats = WithSource(trace, StartReport(selection)).caveats};
  if (selection.uses_samples()) {
    const bool counts_rows = selection.CountsRows(options_.weight);
    run.quantity = {true, std::string(counts_rows ? "samples" : trace.dictionary[selection.event()]),
                    std::string(selection.Unit(options_.weight))};
    AddSamples(selection, run);
  } else {
    run.quantity.unit = trace.is_in_ticks ? "ticks" : "nanoseconds";
    AddSlices(selection, run);
  }
  runs_.insert(side == Side::kBase ? runs_.begin() + static_cast<ptrdiff_t>(base_runs_++) : runs_.end(),
               std::move(run));
}

std::string RunSums::PathOf(KeyId key) const {
  // All the paths of a deep tree, in full, would take the square of its size.
  constexpr size_t kMostNames = 128;
  std::vector<std::string_view> names;
  for (; key != 0 && names.size() < kMostNames; key = keys_[key].parent) names.push_back(NameOf(key));
  if (key != 0) names.emplace_back("…");
  return fmt::to_string(fmt::join(names.rbegin(), names.rend(), ";"));
}

uint32_t RunSums::Intern(std::string_view name) {
  std::string text = name.empty() ? "(unnamed)" : options_.exact_names ? std::string(name) : ComparableName(name);
  if (const auto found = name_ids_.find(text); found != name_ids_.end()) return found->second;
  const auto id = static_cast<uint32_t>(names_.size());
  name_ids_.emplace(names_.emplace_back(std::move(text)), id);
  return id;
}

KeyId RunSums::Child(KeyId parent, uint32_t name) {
  KeyId& child = children_.At(parent, name);
  if (child == ChildIndex::kAbsent) {
    child = static_cast<KeyId>(keys_.size());
    keys_.push_back({parent, name});
  }
  return child;
}

Sums& RunSums::SumsOf(KeyId key, Run& run) const {
  if (key >= run.sums.size()) run.sums.resize(keys_.size());
  run.sums[key].is_seen = true;
  return run.sums[key];
}

void RunSums::AddSlices(const Selection& selection, Run& run) {
  const Trace& trace = selection.trace();
  const LossScope losses = LossesOf(selection);
  ByName<uint32_t> known(trace.dictionary);  // Names for paths, and otherwise keys.
  std::vector<KeyId> key_by_row;
  for (const TimelineId id : selection.timelines()) {
    const Timeline& timeline = trace.timelines[id.index];
    const std::optional<Code> loss = losses.On(timeline.process, timeline.thread);
    const auto add = [&](KeyId key, const SliceTimes& times) {
      Sums& sums = SumsOf(key, run);
      AddSlice(times, sums);
      if (loss) sums.loss = loss;
      if (!sums.loss && trace.slices.dur[times.row] == kOpenDuration) sums.loss = Code::kUnclosedSlice;
    };
    if (!by_path_) {
      selection.ForEachSlice(id, [&](const SliceTimes& times) {
        const StringId name = trace.SliceName(times.row);
        if (!selection.Matches(name)) return;
        if (known[name] == 0) known[name] = Child(0, Intern(trace.dictionary[name]));
        add(known[name], times);
      });
      continue;
    }
    key_by_row.resize(timeline.rows.size());
    selection.ForEachInFocus(id, [&](const SliceTimes& times, bool is_root) {
      const StringId name = trace.SliceName(times.row);
      if (known[name] == 0) known[name] = Intern(trace.dictionary[name]);
      const KeyId parent = is_root ? 0 : key_by_row[trace.slices.parent[times.row].index - timeline.rows.first];
      add(key_by_row[times.row - timeline.rows.first] = Child(parent, known[name]), times);
    });
  }
}

void RunSums::AddSamples(const Selection& selection, Run& run) {
  const int64_t one_sample = WeightOfOneSample(selection, options_.weight);
  const auto add = [&](KeyId key, Int128 self, Int128 total, uint64_t rows) {
    Sums& sums = SumsOf(key, run);
    sums.self += self;
    sums.total += total;
    sums.loss = run.loss;
    if (!selection.is_summed()) {
      sums.count += rows;
    } else if (one_sample > 0 && self > 0) {
      sums.count += static_cast<uint64_t>((self + one_sample - 1) / one_sample);
    }
  };
  if (!by_path_) {
    for (const NameTotal& each : SumSamples(selection, options_.weight, options_.inlined_frames).names)
      add(Child(0, Intern(selection.trace().dictionary[each.name])), each.self, each.total, each.count);
    return;
  }
  const CallTree tree = MergeStacks(selection, {.weight = options_.weight, .inlined_frames = options_.inlined_frames});
  absl::flat_hash_map<const char*, uint32_t> known;  // Equal names are one view.
  std::vector<KeyId> key_by_node(tree.nodes.size());
  for (size_t index = 1; index < tree.nodes.size(); ++index) {
    const CallTree::Node& node = tree.nodes[index];
    uint32_t& name = known[node.name.data()];
    if (name == 0) name = Intern(node.name);
    add(key_by_node[index] = Child(key_by_node[node.parent], name), node.self, node.total, node.own_count);
  }
}

}  // namespace assay::diff
