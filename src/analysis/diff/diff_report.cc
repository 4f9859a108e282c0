#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "analysis/diff/comparison.h"
#include "analysis/name_totals.h"
#include "base/units.h"

namespace assay::diff {
namespace {

constexpr std::array<std::string_view, 6> kChangeNames = {"slower", "added", "faster", "removed", "uncertain", "same"};

std::string_view NameOf(Change change) { return kChangeNames.at(static_cast<size_t>(change)); }

// The heavier changes of one direction come first, whether they are new or not.
size_t GroupOf(Change change) { return change == Change::kSame ? 3 : static_cast<size_t>(change) / 2; }

Value Relative(double base, double head) { return base > 0 ? Value(head / base - 1) : Value(); }

Value MeanCount(double count) {
  return count == std::floor(count) ? Value(static_cast<Int128>(count)) : Value(std::round(10 * count) / 10);
}

// The effect and the ends of its interval, as fractions. An end is unknown if it says nothing.
std::array<Value, 3> EffectCells(const std::optional<Judgement>& judgement) {
  if (!judgement) return {};
  constexpr double kWidestMargin = 10;
  const auto& [change, shift, margin, is_shared, is_typical] = *judgement;
  if (margin > kWidestMargin) return {std::expm1(shift)};
  return {std::expm1(shift), std::expm1(shift - margin), std::expm1(shift + margin)};
}

std::string DescribeEffect(const Judgement& judgement) {
  const auto [effect, low, high] = EffectCells(judgement);
  const auto percent = [](const Value& value) { return FormatChange(std::get<double>(value)); };
  const bool has_interval = std::holds_alternative<double>(low);
  return percent(effect) + (has_interval ? fmt::format(" ({} to {})", percent(low), percent(high)) : "");
}

std::string DescribeLoss(const ComparedKey& compared) {
  std::vector<std::string> parts;
  for (const auto& [side, loss] : {std::pair("base", compared.base.loss), std::pair("head", compared.head.loss)}) {
    if (loss) parts.push_back(fmt::format("{} in {}", Describe(*loss).name, side));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

class Reporter {
 public:
  Reporter(const RunSums& sums, const DiffOptions& options)
      : sums_(sums),
        options_(options),
        quantity_(sums.runs().front().quantity),
        comparison_(Compare(sums, options.threshold)) {
    const auto rank = [](const ComparedKey& each) {
      return std::tuple(GroupOf(each.change), -Magnitude(each.head.self - each.base.self), -each.head.self);
    };
    std::ranges::stable_sort(comparison_.keys, [&](const ComparedKey& a, const ComparedKey& b) {
      return rank(a) != rank(b) ? rank(a) < rank(b) : sums.NameOf(a.key) < sums.NameOf(b.key);
    });
    for (const ComparedKey& each : comparison_.keys) ++counts_.at(static_cast<size_t>(each.change));
  }

  Report Run() && {
    report_.timebase.is_in_ticks = quantity_.unit == "ticks";
    AddSides();
    AddTotals();
    AddRows();
    AddListings();
    AddCaveats();
    AddVerdict();
    return std::move(report_);
  }

 private:
  size_t Count(Change change) const { return counts_.at(static_cast<size_t>(change)); }
  std::string_view Noun() const { return options_.by == DiffKey::kPath ? "path" : "name"; }
  std::string KeyOf(std::string_view stem) const {
    return fmt::format("{}_{}", stem, quantity_.is_sampled ? "weight" : "ns");
  }
  Field Amount(std::string_view stem, std::string_view title) const {
    return WeightField(KeyOf(stem), title, quantity_.is_sampled ? quantity_.unit : "nanoseconds");
  }

  std::string_view CauseOf(const ComparedKey& compared) const {
    const bool is_slower = compared.change == Change::kSlower;
    if (!compared.judgement || (!is_slower && compared.change != Change::kFaster)) return "";
    if (compared.judgement->is_shared) return "shared";
    if (quantity_.is_sampled) return "";
    const double sign = is_slower ? 1 : -1;
    const double in_count = sign * std::log(compared.head.count / compared.base.count);
    const double in_call = sign * compared.judgement->shift - in_count;
    if (std::min(in_count, in_call) >= std::max(std::log1p(options_.threshold), std::max(in_count, in_call) / 10))
      return is_slower ? "more, slower calls" : "fewer, faster calls";
    if (in_count > in_call) return is_slower ? "more calls" : "fewer calls";
    return is_slower ? "slower calls" : "faster calls";
  }

  void AddSides() {
    const size_t base_runs = sums_.base_runs();
    for (const auto& [key, label, runs, first] :
         {std::tuple("base_runs", "Base", base_runs, size_t{0}),
          std::tuple("head_runs", "Head", sums_.runs().size() - base_runs, base_runs)}) {
      report_.facts.AddCell(key, runs);
      const std::string others = runs > 1 ? " and " + Counted(runs - 1, "more run") : "";
      report_.overview.push_back({.label = label, .text = sums_.runs()[first].file + others});
    }
    report_.facts.AddCell("source", quantity_.is_sampled ? "samples" : "slices");
    report_.facts.AddCell("event", UnlessEmpty(quantity_.event));
    report_.facts.AddCell("unit", UnlessEmpty(quantity_.unit));
    report_.facts.AddCell("threshold", options_.threshold);
    report_.facts.AddCell("comparable", comparison_.obstacle.empty());
    for (size_t index = 0; index < counts_.size(); ++index)
      report_.facts.AddCell(fmt::format("counts.{}", kChangeNames.at(index)), counts_.at(index));
  }

  void AddEffect(std::string_view group, const std::optional<Judgement>& judgement, Change change) {
    const auto [effect, low, high] = EffectCells(judgement);
    report_.facts.AddCell(fmt::format("{}.change", group), judgement ? Value(NameOf(change)) : Value());
    report_.facts.AddCell(fmt::format("{}.effect", group), effect);
    report_.facts.AddCell(fmt::format("{}.effect_low", group), low);
    report_.facts.AddCell(fmt::format("{}.effect_high", group), high);
  }

  void AddTotals() {
    const ComparedKey& total = comparison_.total;
    const std::optional<Judgement>& shared = comparison_.shared;
    report_.facts.AddCell(KeyOf("total.base_self"), total.judgement ? Value(total.base.self) : Value());
    report_.facts.AddCell(KeyOf("total.head_self"), total.judgement ? Value(total.head.self) : Value());
    AddEffect("total", total.judgement, total.change);
    AddEffect("shared", shared, shared ? shared->change : Change::kSame);
    if (total.judgement) {
      report_.overview.push_back(
          {.label = "Total",
           .text = fmt::format("{} → {} · {} · {}", FormatWeight(total.base.self, quantity_.unit),
                               FormatWeight(total.head.self, quantity_.unit), DescribeEffect(*total.judgement),
                               NameOf(total.change))});
    }
    if (shared && shared->change != Change::kSame) {
      report_.overview.push_back({.label = "Shared",
                                  .text = fmt::format("most {}s moved together · {} · {}", Noun(),
                                                      DescribeEffect(*shared), NameOf(shared->change))});
    }
  }

  Value PerCallEffect(const ComparedKey& each) const {
    if (quantity_.is_sampled || !each.judgement) return {};
    return Relative(static_cast<double>(each.base.self) / each.base.count,
                    static_cast<double>(each.head.self) / each.head.count);
  }

  void AddRows() {
    Table table("rows", {{"name"},
                         {"change"},
                         {"cause"},
                         {"effect"},
                         {"effect_low"},
                         {"effect_high"},
                         {"effect_of"},
                         {KeyOf("base_self")},
                         {KeyOf("head_self")},
                         {KeyOf("base_total")},
                         {KeyOf("head_total")},
                         {"base_count"},
                         {"head_count"},
                         {"per_call_effect"},
                         {"caveat"}});
    const size_t rows = LimitRows(comparison_.keys.size(), options_.limit, table);
    for (const ComparedKey& each : std::span(comparison_.keys).first(rows)) {
      const auto [effect, low, high] = EffectCells(each.judgement);
      const Value measure = each.judgement ? Value(each.judgement->is_typical ? "typical" : "sum") : Value();
      table.AddRow({sums_.PathOf(each.key), NameOf(each.change), UnlessEmpty(CauseOf(each)), effect, low, high, measure,
                    each.base.self, each.head.self, each.base.total, each.head.total, MeanCount(each.base.count),
                    MeanCount(each.head.count), PerCallEffect(each), UnlessEmpty(DescribeLoss(each))});
    }
    report_.tables.push_back(std::move(table));
  }

  void AddListings() {
    const auto titles = {"Slower or added, in self time", "Faster or removed", "Uncertain: within the noise"};
    for (size_t group = 0; const char* const title : titles) {
      const auto [first, last] = std::ranges::equal_range(comparison_.keys, group++, {},
                                                          [](const ComparedKey& each) { return GroupOf(each.change); });
      report_.tables.push_back(Listing({first, last}));
      report_.tables.back().title = title;
    }
  }

  Table Listing(std::span<const ComparedKey> keys) const {
    const bool has_losses =
        std::ranges::any_of(keys, [](const auto& each) { return each.base.loss || each.head.loss; });
    Table table("", {Amount("base", "Base"),
                     Amount("head", "Head"),
                     {"effect", "Effect", Style::kChange},
                     {"low", "From", Style::kChange},
                     {"high", "To", Style::kChange},
                     {"calls", quantity_.is_sampled ? "" : "Calls", Style::kChange},
                     {"total", "Total", Style::kChange},
                     {"cause", "Why", Style::kText},
                     {"loss", has_losses ? "Loss" : "", Style::kText},
                     {"name", options_.by == DiffKey::kPath ? "Path" : "Name", Style::kName}});
    for (const ComparedKey& each : keys.first(LimitRows(keys.size(), options_.limit, table))) {
      const auto [effect, low, high] = EffectCells(each.judgement);
      const bool is_one_sided = each.change == Change::kAdded || each.change == Change::kRemoved;
      const std::string_view loss = !each.base.loss ? (each.head.loss ? "head" : "") : each.head.loss ? "both" : "base";
      table.AddRow({each.base.self, each.head.self, effect, low, high, Relative(each.base.count, each.head.count),
                    Relative(static_cast<double>(each.base.total), static_cast<double>(each.head.total)),
                    is_one_sided ? NameOf(each.change) : CauseOf(each), loss, sums_.PathOf(each.key)});
    }
    return table;
  }

  // Losses are each run's own. Notes are much the same in all, so only the first run of a side gives them.
  void AddCaveats() {
    for (size_t index = 0; index < sums_.runs().size(); ++index) {
      const diff::Run& run = sums_.runs()[index];
      for (const auto& [kind, text] : run.caveats) {
        if (kind == Caveat::Kind::kLoss || index == 0 || index == sums_.base_runs())
          report_.caveats.push_back({kind, fmt::format("{}: {}", run.file, text)});
      }
    }
    const auto note = [&](std::string text) { report_.caveats.push_back({Caveat::Kind::kScope, std::move(text)}); };
    constexpr size_t kAdvisedRuns = 4;
    if (sums_.runs().size() == 2) {
      note(
          "with one run a side, run-to-run noise is unknown: intervals allow only for the scatter within a run; "
          "give several with --base and --head");
    } else if (sums_.runs().size() < 2 * kAdvisedRuns) {
      note("with so few runs, only a large change stands out from the noise; five a side are a good start");
    }
  }

  void AddVerdict() {
    if (!comparison_.obstacle.empty()) {
      report_.overview.push_back({"Verdict", "UNMEASURABLE", comparison_.obstacle, Tone::kWarning});
      return MarkUnmeasurable(comparison_.obstacle, report_);
    }
    std::vector<std::string> parts;
    for (size_t index = 0; index < counts_.size(); ++index) {
      if (counts_.at(index) > 0)
        parts.push_back(fmt::format("{} {}", FormatCount(counts_.at(index)), kChangeNames.at(index)));
    }
    const std::string counts = fmt::to_string(fmt::join(parts, " · "));
    const ComparedKey& total = comparison_.total;
    if (Count(Change::kSlower) > 0 || total.change == Change::kSlower) {
      report_.verdict = Verdict::kFail;
      report_.overview.push_back({"Verdict", "SLOWER", counts, Tone::kBad});
    } else if (total.base.loss || total.head.loss) {
      report_.overview.push_back({"Verdict", "UNMEASURABLE", counts, Tone::kWarning});
      MarkUnmeasurable("nothing is seen to be slower, but lost data could hide it", report_);
    } else {
      report_.verdict = Verdict::kPass;
      report_.overview.push_back({"Verdict", "NO SLOWER", counts, Tone::kGood});
    }
  }

  const RunSums& sums_;
  const DiffOptions& options_;
  const Quantity& quantity_;
  Comparison comparison_;
  std::array<size_t, kChangeNames.size()> counts_{};
  Report report_;
};

}  // namespace

Report ReportDiff(const RunSums& sums, const DiffOptions& options) { return Reporter(sums, options).Run(); }

}  // namespace assay::diff
