#include "analysis/view/inspection.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "analysis/view/items.h"
#include "base/units.h"

namespace assay::view {
namespace {

constexpr size_t kMostArrows = 200;

class ArgumentList final : public ArgSink {
 public:
  void AddNull(std::string_view key) override { AddText(key, "null"); }
  void AddBool(std::string_view key, bool value) override { AddText(key, value ? "true" : "false"); }
  void AddNumber(std::string_view key, Number value) override { AddText(key, value.Spell()); }
  void AddText(std::string_view key, std::string_view text) override {
    const auto [entry, is_new] = places_.try_emplace(std::string(key), entries_.size());
    if (is_new) entries_.emplace_back(key, "");
    entries_[entry->second].second = text;
  }

  Table AsTable() const {
    Table table("arguments", {{"key", "Argument", Style::kText}, {"value", "Value", Style::kText}});
    for (const auto& [key, value] : entries_) table.AddRow({key, value});
    return table;
  }

 private:
  absl::flat_hash_map<std::string, size_t> places_;
  std::vector<std::pair<std::string, std::string>> entries_;
};

class Inspector {
 public:
  Inspector(const Layout& layout, Inspection& inspection)
      : layout_(layout), trace_(layout.trace()), inspection_(inspection), report_(inspection.report) {}

  void Describe(Item item) {
    const auto [lane, start, end] = inspection_.placement;
    const Int128 offset = Int128{start} - trace_.bounds.start;
    Add("Start", Length(offset));
    Add("Timestamp", std::to_string(start));
    if (inspection_.is_open) {
      report_.overview.push_back({"Duration", "never ends", "at least " + Length(Int128{end} - start), Tone::kWarning});
    } else if (end > start) {
      Add("Duration", Length(Int128{end} - start));
    }
    switch (item.kind) {
      case TrackKind::kSlices: DescribeSlice(item.row); break;
      case TrackKind::kCpu: DescribeRun(trace_.sched[item.row]); break;
      case TrackKind::kStates: DescribeState(trace_.thread_states[item.row]); break;
      case TrackKind::kSamples: DescribeSample(trace_.samples[item.row]); break;
      case TrackKind::kMessages: Add("Channel", trace_.dictionary[trace_.log[item.row].channel]); break;
      case TrackKind::kFrames: Add("Draws", FormatCount(trace_.graphics.frames[item.row].draws)); break;
      case TrackKind::kCounter: Add("Value", trace_.counters[item.row].value.Spell()); break;
    }
    const LaidTrack& track = layout_.tracks()[lane.track];
    Add(track.name.empty() ? "Thread" : "Track", layout_.NameOf(track));
    if (track.process) Add("Process", trace_.Describe(track.process));
  }

 private:
  void Add(std::string label, std::string_view text) {
    if (!text.empty()) report_.overview.push_back({.label = std::move(label), .text = std::string(text)});
  }

  std::string Length(Int128 ns) const {
    const std::string rounded = trace_.FormatTime(ns);
    return trace_.is_in_ticks || ns < 1000 ? rounded : fmt::format("{} · {} ns", rounded, FormatCount(ns));
  }

  void AddArguments(ArgSetId set) {
    ArgumentList list;
    trace_.arguments.Read(set, list);
    report_.tables.push_back(list.AsTable());
  }

  void DescribeSlice(uint32_t row) {
    const Slices& slices = trace_.slices;
    if (slices.dur[row] > 0 && slices.self_dur[row] != slices.dur[row]) Add("Self", Length(slices.self_dur[row]));
    if (const int64_t on_cpu = trace_.slice_details.thread_dur[row]; on_cpu >= 0) Add("On the CPU", Length(on_cpu));
    Add("Category", trace_.dictionary[trace_.dictionary[slices.label[row]].category]);
    Add("Slice id", std::to_string(row));
    for (const SliceStep& step : trace_.steps) {
      if (step.slice.index != row) continue;
      Add("Step", fmt::format("{}, after {}", trace_.dictionary[trace_.dictionary[step.label].name],
                              trace_.FormatTime(Int128{step.ts} - slices.ts[row])));
    }
    AddArguments(trace_.slice_details.arguments[row]);
    AddFlows(SliceId{row});
  }

  void AddFlows(SliceId slice) {
    Table table("flows", {{"direction", "Flow", Style::kText}, {"name", "Slice", Style::kName}, {"slice_id"}});
    absl::flat_hash_set<std::pair<SliceId, SliceId>> seen;
    const auto at = [&](SliceId end, int64_t ts) {
      const Placement whole = layout_.Place({TrackKind::kSlices, end.index});
      ts = std::clamp(ts, whole.start, whole.end);
      return Placement{whole.lane, ts, ts};
    };
    const auto add = [&](const Flow& flow, bool is_implied) {
      if ((flow.from != slice && flow.to != slice) || !flow.from || !flow.to) return;
      if (!seen.emplace(flow.from, flow.to).second || seen.size() > kMostArrows) return;
      const SliceId other = flow.from == slice ? flow.to : flow.from;
      const std::string direction =
          fmt::format("{}{}", flow.from == slice ? "to" : "from", is_implied ? " (implied)" : "");
      table.AddRow({direction, trace_.dictionary[trace_.SliceName(other.index)], other.index});
      inspection_.arrows.push_back({at(flow.from, flow.from_ts), at(flow.to, flow.to_ts)});
    };
    for (const Flow& flow : trace_.flows) add(flow, false);
    trace_.Link();
    for (const Flow& flow : trace_.implied_flows) add(flow, true);
    if (seen.size() > kMostArrows)
      table.footer = fmt::format("the first {} of {}", kMostArrows, FormatCount(seen.size()));
    report_.tables.push_back(std::move(table));
  }

  void DescribeRun(const SchedSlice& run) {
    if (const ProcessId process = trace_.threads[run.thread.index].process) Add("Process", trace_.Describe(process));
    if (run.priority != kUnknownPriority) Add("Priority", std::to_string(run.priority));
    Add("End state", trace_.dictionary[run.end_state]);
  }

  void DescribeState(const ThreadState& state) {
    if (state.cpu) Add("CPU", std::to_string(state.cpu.index));
    if (state.waker)
      Add("Woken by", (state.is_woken_by_interrupt ? "an interrupt, in " : "") + trace_.Describe(state.waker));
  }

  void DescribeSample(const Sample& sample) {
    Add("Event", trace_.dictionary[sample.event]);
    Add("Weight", FormatCount(sample.weight));
    if (sample.cpu) Add("CPU", std::to_string(sample.cpu.index));
    Table stack("stack", {{"name", "Stack, innermost first", Style::kName}, {"mapping", "File", Style::kText}});
    for (CallsiteId at = sample.callsite; at; at = trace_.callsites[at.index].parent) {
      const Frame& frame = trace_.frames[trace_.callsites[at.index].frame.index];
      stack.AddRow({trace_.dictionary[frame.name],
                    trace_.dictionary[frame.mapping ? trace_.mappings[frame.mapping.index].name : StringId{}]});
    }
    report_.tables.push_back(std::move(stack));
    AddArguments(sample.arguments);
  }

  const Layout& layout_;
  const Trace& trace_;
  Inspection& inspection_;
  Report& report_;
};

}  // namespace

Inspection Inspect(const Layout& layout, Item item, bool in_full) {
  Inspection inspection = {.placement = layout.Place(item)};
  inspection.name = LabelOf(layout.trace(), item);
  inspection.is_open = WithItems(layout.trace(), item.kind, [&](const auto& items) { return items.IsOpen(item.row); });
  if (in_full) Inspector(layout, inspection).Describe(item);
  return inspection;
}

}  // namespace assay::view
