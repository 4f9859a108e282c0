#include <fmt/format.h>

#include <array>
#include <cmath>

#include "analysis/budgets/measurement.h"
#include "analysis/caveats.h"
#include "analysis/trust.h"
#include "assay/error.h"
#include "base/units.h"

namespace assay {
namespace {

long double AsReal(const Value& number) {
  const auto* const integer = std::get_if<Int128>(&number);
  return integer != nullptr ? static_cast<long double>(*integer) : std::get<double>(number);
}

std::string FormatFigure(const Value& number, bool is_time) {
  if (std::holds_alternative<std::monostate>(number)) return "";
  const auto* const integer = std::get_if<Int128>(&number);
  if (integer != nullptr) return is_time ? FormatDuration(*integer) : FormatCount(*integer);
  const double real = std::get<double>(number);
  return is_time && std::abs(real) < 1e30 ? FormatDuration(static_cast<Int128>(real)) : fmt::format("{:.6g}", real);
}

struct Ruling {
  Verdict verdict;
  std::string reason;  // Why it is unmeasurable.
  Measurement::Figure figure;
};

Ruling Rule(const Trace& trace, const Measurement& measured, const Budget::Limit& limit) {
  const auto unmeasurable = [](std::string reason, const Measurement::Figure& figure = {}) {
    return Ruling{Verdict::kUnmeasurable, std::move(reason), figure};
  };
  if (!measured.obstacle.empty()) return unmeasurable(measured.obstacle);
  if (limit.is_time && trace.is_in_ticks) return unmeasurable("the trace's times are in ticks; give --frequency");
  const auto found = measured.figures.find(limit.key);
  if (found == measured.figures.end() || std::holds_alternative<std::monostate>(found->second.value))
    return unmeasurable("the trace does not record this");
  const Measurement::Figure& figure = found->second;
  const bool is_lower = limit.key.starts_with("min");
  const bool is_met =
      is_lower ? AsReal(figure.value) >= AsReal(limit.bound) : AsReal(figure.value) <= AsReal(limit.bound);
  const bool is_certain = figure.is_least && is_met == is_lower;
  if (!is_certain && measured.loss)
    return unmeasurable(fmt::format("a loss could have changed it ({})", Describe(*measured.loss).name), figure);
  if (!is_certain && measured.open > 0 && figure.needs_ends)
    return unmeasurable(Counted(measured.open, "slice never ends", "slices never end") + " (unclosed_slice)", figure);
  return {is_met ? Verdict::kPass : Verdict::kFail, "", figure};
}

void AddRuling(const Budget& budget, const Measurement& measured, const Budget::Limit& limit, const Ruling& ruling,
               Table& rows, Table& shown) {
  const Value& value = ruling.figure.value;
  const bool is_lower = limit.key.starts_with("min");
  const std::string actual = FormatFigure(value, limit.is_time);
  const std::string bound = (is_lower ? "≥ " : "≤ ") + FormatFigure(limit.bound, limit.is_time);
  const std::string message =
      ruling.reason.empty() ? fmt::format("{} is {}, and must be {}", limit.key, actual, bound) : ruling.reason;
  const auto when = [](bool applies, const Value& cell) { return applies ? cell : Value(); };
  const double* const real = std::get_if<double>(&value);
  const Value time = real != nullptr && std::abs(*real) < 1e30 ? Value(static_cast<Int128>(std::round(*real))) : value;
  rows.AddRow({budget.label, limit.key, VerdictName(ruling.verdict), when(limit.is_time, time),
               when(limit.is_time, limit.bound), when(!limit.is_time, value), when(!limit.is_time, limit.bound),
               OrNull(measured.matches), OrNull(ruling.figure.at), budget.line, message});
  const bool has_failed = ruling.verdict == Verdict::kFail;
  shown.AddRow({has_failed ? "FAIL" : VerdictName(ruling.verdict), limit.key, actual, bound, OrNull(measured.matches),
                when(has_failed, OrNull(ruling.figure.at)),
                ruling.reason.empty() ? budget.label : fmt::format("{}: {}", budget.label, ruling.reason)});
}

void Conclude(const std::array<size_t, 3>& counts, Report& report) {
  std::vector<std::string> parts;
  for (const Verdict verdict : {Verdict::kFail, Verdict::kUnmeasurable, Verdict::kPass}) {
    const size_t count = counts.at(static_cast<size_t>(verdict));
    report.facts.AddCell(fmt::format("counts.{}", VerdictName(verdict)), count);
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {}", count, VerdictName(verdict)));
    if (!report.verdict) report.verdict = verdict;
  }
  if (!report.verdict) MarkUnmeasurable("there are no budgets; --init proposes some", report);
  const std::string text = fmt::to_string(fmt::join(parts, " · "));
  report.overview.push_back(report.verdict == Verdict::kPass   ? Line{"Verdict", "PASS", text, Tone::kGood}
                            : report.verdict == Verdict::kFail ? Line{"Verdict", "FAIL", text, Tone::kBad}
                                                               : Line{"Verdict", "UNMEASURABLE", text, Tone::kWarning});
}

}  // namespace

Report CheckBudgets(const Trace& trace, const CheckOptions& options, const QueryRunner& run_query) {
  CheckCodes(options.allow);
  Report report = {.overview = {{"File", trace.source.name}}, .caveats = LossCaveats(trace)};
  report.facts.AddCell("file", trace.source.name);
  Table rows("rows", {{"name"},
                      {"limit"},
                      {"verdict"},
                      {"value_ns"},
                      {"bound_ns"},
                      {"value"},
                      {"bound"},
                      {"matches"},
                      {"worst_at_ns"},
                      {"line"},
                      {"message"}});
  Table shown("", {{"verdict", "Verdict", Style::kText},
                   {"limit", "Limit", Style::kText},
                   {"value", "Is", Style::kText},
                   {"bound", "Must be", Style::kText},
                   {"matches", "Matches", Style::kCount},
                   {"at", "Worst at", Style::kMoment},
                   {"name", "Budget", Style::kName}});
  std::array<size_t, 3> counts{};
  for (const Budget& budget : options.budgets) {
    Measurement measured;
    try {
      measured = MeasureBudget(trace, budget, options.allow, run_query);
    } catch (const Error& error) {
      throw Error(fmt::format("the budget at line {}: {}", budget.line, error.what()));
    }
    for (const auto& [kind, text] : measured.caveats)
      report.caveats.push_back({kind, fmt::format("{}: {}", budget.label, text)});
    for (const Budget::Limit& limit : budget.limits) {
      const Ruling ruling = Rule(trace, measured, limit);
      ++counts.at(static_cast<size_t>(ruling.verdict));
      AddRuling(budget, measured, limit, ruling, rows, shown);
    }
  }
  for (const std::string& code : options.allow) {
    if (trace.ledger.findings.Count(FindCode(code).value_or(Code::kUnbalancedLedger)) > 0)
      report.caveats.push_back({Caveat::Kind::kScope, fmt::format("--allow excuses {}", code)});
  }
  report.tables.push_back(std::move(rows));
  report.tables.push_back(std::move(shown));
  Conclude(counts, report);
  return report;
}

}  // namespace assay
