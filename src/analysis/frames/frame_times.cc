#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/caveats.h"
#include "analysis/distribution.h"
#include "analysis/frames/draw_cells.h"
#include "analysis/frames/frame_selection.h"
#include "analysis/frames/frames.h"
#include "analysis/frames/hitches.h"
#include "base/units.h"

namespace assay {
namespace {

constexpr size_t kHistogramRows = 10;
constexpr size_t kZonesPerHitch = 10;
constexpr size_t kShownZonesPerHitch = 3;

// 1, 2 or 5 times a power of ten.
int64_t RoundStep(int64_t least) {
  for (int64_t power = 1;; power *= 10) {
    for (const int64_t factor : {1, 2, 5}) {
      if (factor * power >= least) return factor * power;
    }
  }
}

class FrameTimes {
 public:
  FrameTimes(const Selection& selection, const FramesOptions& options)
      : trace_(selection.trace()),
        limit_(options.limit),
        selected_(SelectFrames(selection)),
        report_{.caveats = selection.WindowCaveats()} {
    for (const RenderFrame& frame : selected_.frames) {
      if (const std::optional<int64_t> duration = frame.duration()) sorted_.push_back(*duration);
    }
    if (sorted_.empty()) return;
    percentiles_ = FindPercentiles(sorted_);
    std::ranges::sort(sorted_);
    threshold_ = options.hitch_ns.value_or(SaturatedSum(percentiles_.p50, percentiles_.p50));
  }

  Report Run() && {
    AddCounts();
    AddTimes();
    AddRows();
    AddHistogram();
    AddHitches();
    AddNotes();
    return std::move(report_);
  }

 private:
  bool has_times() const { return !sorted_.empty(); }
  bool has_draws() const {
    return !selected_.are_slices && (!trace_.graphics.draws.empty() || !trace_.graphics.calls.empty());
  }
  Value Timed(int64_t value) const { return has_times() ? Value(value) : Value(); }

  void AddCounts() {
    uint64_t draws = 0;
    for (const RenderFrame& frame : selected_.frames) draws += frame.draws;
    report_.facts.AddCell("frames", selected_.frames.size());
    report_.facts.AddCell("timed_frames", sorted_.size());
    report_.facts.AddCell("draws", has_draws() ? Value(draws) : Value());
    report_.facts.AddCell("time_unit", TimeUnit(trace_));
    report_.overview.push_back(
        {"Frames", FormatCount(selected_.frames.size()), has_draws() ? "with " + Counted(draws, "draw") : ""});
  }

  // The mean of the slowest of every `one_in` frames.
  int64_t SlowestMean(size_t one_in) const {
    const auto count = static_cast<int64_t>((sorted_.size() + one_in - 1) / one_in);
    return count == 0 ? 0
                      : static_cast<int64_t>(std::accumulate(sorted_.end() - count, sorted_.end(), Int128{0}) / count);
  }

  void AddTimes() {
    std::vector<std::string> times;
    for (const auto& [name, value] :
         {std::pair("min", has_times() ? sorted_.front() : 0), std::pair("p50", percentiles_.p50),
          std::pair("p99", percentiles_.p99), std::pair("max", has_times() ? sorted_.back() : 0)}) {
      report_.facts.AddCell(fmt::format("{}_ns", name), Timed(value));
      times.push_back(fmt::format("{} {}", name, trace_.FormatTime(value)));
    }
    std::vector<std::string> rates;
    for (const auto& [key, name, one_in] : {std::tuple("mean", "mean", 1), std::tuple("low_1_percent", "1% low", 100),
                                            std::tuple("low_0_1_percent", "0.1% low", 1000)}) {
      const int64_t mean = SlowestMean(one_in);
      const bool has_rate = mean > 0 && !trace_.is_in_ticks;
      const double rate = has_rate ? 1e9 / static_cast<double>(mean) : 0;
      report_.facts.AddCell(fmt::format("{}_ns", key), Timed(mean));
      report_.facts.AddCell(fmt::format("{}_fps", key), has_rate ? Value(rate) : Value());
      if (has_rate) rates.push_back(fmt::format("{} {:.1f} fps", name, rate));
    }
    if (has_times()) report_.overview.push_back({.label = "Time", .text = fmt::to_string(fmt::join(times, " · "))});
    if (!rates.empty()) report_.overview.push_back({.label = "Rate", .text = fmt::to_string(fmt::join(rates, " · "))});
  }

  void AddRows() {
    const auto title = [&](const char* text) { return has_times() ? "" : text; };
    Table table("rows", {{"frame", title("Frame"), Style::kText},
                         {"ts_ns"},
                         {"dur_ns"},
                         {"draws", title("Draws"), Style::kCount},
                         {"calls", title("Calls"), Style::kCount},
                         {"last_call", title("Last call"), Style::kText},
                         {"hitch"},
                         {"process"}});
    for (const RenderFrame& frame : selected_.frames) {
      if (limit_ > 0 && table.size() == limit_) break;
      table.AddRow({frame.number, KnownCell(frame.start), OrNull(frame.duration()),
                    has_draws() ? Value(frame.draws) : Value(), KnownCell(frame.calls), KnownCell(frame.last_call),
                    frame.duration() ? Value(frame.duration() > threshold_) : Value(),
                    frame.process ? Value(trace_.Describe(frame.process)) : Value()});
    }
    if (table.size() < selected_.frames.size()) table.footer = fmt::format("the first {}; see --limit", table.size());
    report_.tables.push_back(std::move(table));
  }

  // Equal steps up to the slowest frame that is no hitch, and then one row for the rest.
  void AddHistogram() {
    Table table("histogram", {{"from_ns", "From", Style::kDuration},
                              {"until_ns", "Below", Style::kDuration},
                              {"frames", "Frames", Style::kCount},
                              {"share", "Share", Style::kShare}});
    table.title = "Frame times";
    if (has_times()) {
      const int64_t last_usual = std::ranges::upper_bound(sorted_, std::max(threshold_, percentiles_.p50))[-1];
      const int64_t step = RoundStep((last_usual - sorted_.front()) / static_cast<int64_t>(kHistogramRows - 2) + 1);
      Int128 from = Int128{sorted_.front() / step} * step;
      for (auto first = sorted_.begin(); first != sorted_.end(); from += step) {
        const Int128 until = from > last_usual ? Int128{sorted_.back()} + 1 : from + step;
        const auto last = std::ranges::lower_bound(sorted_, until);
        table.AddRow(
            {from, until, last - first, static_cast<double>(last - first) / static_cast<double>(sorted_.size())});
        first = last;
      }
    }
    report_.tables.push_back(std::move(table));
  }

  void AddHitches() {
    const std::vector<RenderFrame>& frames = selected_.frames;
    std::vector<size_t> hitches;
    for (size_t index = 0; index < frames.size(); ++index) {
      if (frames[index].duration() > threshold_) hitches.push_back(index);
    }
    const size_t count = hitches.size();
    std::ranges::stable_sort(hitches, std::greater(), [&](size_t index) { return frames[index].duration(); });
    if (limit_ > 0) hitches.resize(std::min(count, limit_));
    report_.facts.AddCell("hitch_threshold_ns", Timed(threshold_));
    report_.facts.AddCell("hitch_count", Timed(static_cast<int64_t>(count)));
    if (has_times()) {
      report_.overview.push_back({"Hitches", FormatCount(count), "longer than " + trace_.FormatTime(threshold_),
                                  count > 0 ? Tone::kWarning : Tone::kGood});
    }

    Table listed("hitches", {{"frame"}, {"ts_ns"}, {"dur_ns"}});
    Table zones("zones", {{"hitch"}, {"name"}, {"self_ns"}, {"typical_ns"}, {"grew_ns"}});
    zones.parent = "hitches";
    Table shown("", {{"frame", "Frame", Style::kText},
                     {"at", "At", Style::kMoment},
                     {"time", "Time", Style::kDuration},
                     {"zones", "Zones that grew, in self time", Style::kName}});
    shown.title = "Longest hitches";
    const auto growth = ExplainHitches(trace_, frames, hitches, percentiles_.p50, threshold_);
    for (size_t index = 0; index < hitches.size(); ++index) {
      const RenderFrame& frame = frames[hitches[index]];
      const int64_t duration = frame.end - frame.start;
      std::vector<std::string> words;
      for (const auto& [name, self, typical] :
           std::span(growth[index]).first(std::min(growth[index].size(), kZonesPerHitch))) {
        zones.AddRow({index, TextCell(trace_, name), self, typical, self - typical});
        const bool matters = self - typical >= (duration - percentiles_.p50) / 20;
        if (matters && words.size() < kShownZonesPerHitch)
          words.push_back(fmt::format("{} +{}", trace_.dictionary[name], trace_.FormatTime(self - typical)));
      }
      listed.AddRow({frame.number, frame.start, duration});
      shown.AddRow(
          {frame.number, frame.start, duration, words.empty() ? "none" : fmt::to_string(fmt::join(words, ", "))});
    }
    if (hitches.size() < count) shown.footer = fmt::format("{} of {}; see --limit", hitches.size(), FormatCount(count));
    for (Table* const table : {&listed, &zones, &shown}) report_.tables.push_back(std::move(*table));
  }

  void AddNotes() {
    const auto note = [&](std::string text) { report_.caveats.push_back({Caveat::Kind::kScope, std::move(text)}); };
    const std::vector<RenderFrame>& frames = selected_.frames;
    if (selected_.open_slices > 0)
      note(fmt::format("leaves out {}",
                       Counted(selected_.open_slices, "frame that never ends", "frames that never end")));
    if (frames.empty()) {
      const bool is_filtered = selected_.are_slices || !trace_.graphics.frames.empty();
      return MarkUnmeasurable(is_filtered ? "no whole frame matches the filters"
                                          : trace_.source.name + " marks no frames; --name takes them from slices",
                              report_);
    }
    if (!has_times()) {
      note(frames.front().end == kUnknownTime
               ? "the capture holds no times, so there are only counts"
               : "a frame's time needs the end of the one before, so there are only counts");
    } else if (sorted_.size() < 1000) {
      note(fmt::format("with {}, the 0.1% low is the slowest alone{}", Counted(sorted_.size(), "timed frame"),
                       sorted_.size() <= 100 ? ", and so is the 1% low" : ""));
    }
    if (frames.front().process != frames.back().process)
      note("counts the frames of several processes together; see --process");
  }

  const Trace& trace_;
  size_t limit_;
  SelectedFrames selected_;
  Report report_;
  std::vector<int64_t> sorted_;
  Percentiles percentiles_{};
  int64_t threshold_ = 0;
};

}  // namespace

Report Frames(const Trace& trace, const FramesOptions& options) {
  Filter filter = options.filter;
  if (filter.tracks == Tracks::kAuto) filter.tracks = Tracks::kAll;
  return FrameTimes(Selection(trace, filter), options).Run();
}

}  // namespace assay
