#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/caveats.h"
#include "analysis/name_totals.h"
#include "analysis/scope.h"
#include "base/units.h"
#include "model/call_tree.h"

namespace assay {
namespace {

struct SampleSum {
  void Add(const Sample& sample) {
    ++samples;
    weight += sample.weight;
  }

  StringId name;
  uint64_t samples = 0;
  Int128 weight = 0;
};

struct Attribution {
  std::vector<SampleSum> rows;  // Heaviest first.
  SampleSum all;
  Int128 magnitude = 0;  // Of all, without signs.
  SampleSum unzoned;
  absl::flat_hash_map<StringId, std::set<std::string_view>> binaries;  // By function.
};

Attribution Attribute(const Selection& selection, const SamplesOptions& options) {
  const Trace& trace = selection.trace();
  Attribution result;
  ByName<SampleSum> sums(trace.dictionary);
  std::vector<bool> is_sampled(trace.frames.size());
  for (const Sample& sample : trace.samples) {
    if (!selection.Includes(sample)) continue;
    result.all.Add(sample);
    if (!sample.slice) result.unzoned.Add(sample);
    result.magnitude += Magnitude(sample.weight);
    if (selection.IsVacant(sample)) continue;
    if (options.by == SampleGroups::kZones) {
      if (sample.slice) sums[trace.SliceName(sample.slice.index)].Add(sample);
      continue;
    }
    const FrameId frame = trace.LeafOf(sample.callsite, options.inlined_frames);
    sums[frame ? trace.frames[frame.index].name : StringId{}].Add(sample);
    if (frame) is_sampled[frame.index] = true;
  }
  for (size_t index = 0; index < is_sampled.size(); ++index) {
    const Frame& frame = trace.frames[index];
    if (!is_sampled[index] || !frame.mapping) continue;
    const std::string_view path = trace.dictionary[trace.mappings[frame.mapping.index].name];
    result.binaries[frame.name].insert(path.substr(path.rfind('/') + 1));
  }
  sums.ForEach([&](StringId name, const SampleSum& sum) {
    if (sum.samples > 0 && selection.Matches(name)) result.rows.push_back({name, sum.samples, sum.weight});
  });
  std::sort(result.rows.begin(), result.rows.end(), [&](const SampleSum& a, const SampleSum& b) {
    if (Magnitude(a.weight) != Magnitude(b.weight)) return Magnitude(a.weight) > Magnitude(b.weight);
    return IsNameBefore(trace.dictionary, a.name, b.name);
  });
  return result;
}

Table AttributionTable(const Selection& selection, const Attribution& result, const SamplesOptions& options) {
  const Trace& trace = selection.trace();
  const bool shows_weight = selection.is_summed() || result.all.weight != result.all.samples;
  const bool by_zone = options.by == SampleGroups::kZones;
  std::vector<Field> fields = {{"name", by_zone ? "Zone" : "Function", Style::kName},
                               {"samples", selection.is_summed() ? "" : "Samples", Style::kCount},
                               {"share", "Share", Style::kShare},
                               WeightField("weight", shows_weight ? "Weight" : "", selection.Unit())};
  // Aligned as the numbers are, so that text has it ahead of the function, whose name may be of any length.
  if (!by_zone) fields.push_back({"binary", result.binaries.empty() ? "" : "Binary", Style::kCount});
  Table table("rows", std::move(fields));
  const size_t shown = LimitRows(result.rows.size(), options.limit, table);
  for (const SampleSum& sum : std::span(result.rows).first(shown)) {
    const auto binaries = result.binaries.find(sum.name);
    const std::string joined =
        binaries == result.binaries.end() ? "" : fmt::to_string(fmt::join(binaries->second, ", "));
    const std::array<Value, 5> row = {NameCell(trace, sum.name), sum.samples, Share(sum.weight, result.magnitude),
                                      sum.weight, joined.empty() ? Value() : Value(joined)};
    table.AddRow(std::span(row).first(table.fields().size()));
  }
  return table;
}

// Zones are the slices of threads, and only one that lasts can hold a sample.
struct ZoneCount {
  uint64_t all = 0;
  uint64_t open = 0;
  uint64_t below_horizon = 0;
};

ZoneCount CountZones(const Selection& selection, std::optional<int64_t> horizon) {
  const Trace& trace = selection.trace();
  ZoneCount zones;
  for (const TimelineId timeline : selection.timelines()) {
    if (!trace.timelines[timeline.index].thread) continue;
    selection.ForEachSlice(timeline, [&](const SliceTimes& times) {
      const int64_t dur = trace.slices.dur[times.row];
      if (dur == 0 || !selection.Matches(trace.SliceName(times.row))) return;
      ++zones.all;
      zones.open += dur == kOpenDuration ? 1 : 0;
      zones.below_horizon += dur != kOpenDuration && dur < horizon ? 1 : 0;
    });
  }
  return zones;
}

std::string DescribeInterval(const Sampling& sampling) {
  const auto describe = [](std::optional<int64_t> ns) { return ns ? FormatDuration(*ns) : "unknown"; };
  const std::string declared = sampling.declared_interval_ns || !sampling.period
                                   ? describe(sampling.declared_interval_ns)
                                   : "every " + Counted(*sampling.period, "event");
  const std::optional<int64_t> horizon = sampling.Horizon();
  if (sampling.period == 1) return "declared every event, observed " + describe(sampling.interval_ns);
  return fmt::format("declared {}, observed {}; {} can be missed", declared, describe(sampling.interval_ns),
                     horizon ? "anything shorter than " + FormatDuration(*horizon) : "work of any length");
}

}  // namespace

Report Samples(const Trace& trace, const SamplesOptions& options) {
  Filter filter = options.filter;
  filter.samples = true;
  const Selection selection(trace, filter);
  Sampling sampling = MeasureSampling(selection);
  if (options.declared_interval_ns) sampling.declared_interval_ns = options.declared_interval_ns;
  Report report = StartSampleReport(selection, sampling);

  const Attribution result = Attribute(selection, options);
  const ZoneCount zones = CountZones(selection, sampling.Horizon());
  const bool by_zone = options.by == SampleGroups::kZones;
  report.facts.AddCell("by", by_zone ? "zone" : "function");
  report.facts.AddCell("total", result.all.samples);
  report.facts.AddCell("total_weight", result.all.weight);
  report.facts.AddCell("unzoned", result.unzoned.samples);
  report.facts.AddCell("unzoned_weight", result.unzoned.weight);
  report.facts.AddCell("horizon_ns", OrNull(sampling.Horizon()));
  report.facts.AddCell("zones", zones.all);
  report.facts.AddCell("zones_below_horizon", sampling.Horizon() ? Value(zones.below_horizon) : Value());
  report.tables.push_back(AttributionTable(selection, result, options));
  if (result.all.samples == 0 || (!by_zone && result.rows.empty())) {
    MarkUnmeasurable(selection, report);
    return report;
  }

  const std::string of_event = "of " + std::string(trace.dictionary[selection.event()]);
  if (selection.is_summed()) {
    report.overview.push_back({"Total", FormatWeight(result.all.weight, selection.Unit()),
                               fmt::format("{}, in {}", of_event, Counted(result.all.samples, "record"))});
  } else {
    report.overview.push_back({"Samples", FormatCount(result.all.samples), of_event});
    if (!sampling.is_exhaustive) report.overview.push_back({.label = "Interval", .text = DescribeInterval(sampling)});
  }
  if (!by_zone) return report;
  const double unzoned_share = static_cast<double>(result.unzoned.samples) / static_cast<double>(result.all.samples);
  report.overview.push_back({"Unzoned", FormatCount(result.unzoned.samples),
                             fmt::format("{:.1f}% of the samples are in no zone", 100 * unzoned_share)});
  NoteOpenSlices(zones.open, report);
  if (zones.all == 0) {
    MarkUnmeasurable("no zones were selected; they are the slices of threads", report);
    return report;
  }
  if (result.unzoned.samples > 0) {
    report.caveats.push_back({Caveat::Kind::kScope, fmt::format("shares are of all samples, including {} in no zone",
                                                                FormatCount(result.unzoned.samples))});
  }
  if (zones.below_horizon > 0) {
    report.caveats.push_back({Caveat::Kind::kScope,
                              fmt::format("{} of {} are shorter than the interval, so no samples does not mean no cost",
                                          FormatCount(zones.below_horizon), Counted(zones.all, "zone"))});
  }
  return report;
}

}  // namespace assay
