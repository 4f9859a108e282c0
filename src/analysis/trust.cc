#include "analysis/trust.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "analysis/caveats.h"
#include "assay/error.h"
#include "base/text.h"
#include "base/units.h"

namespace assay {
namespace {

bool Fails(const Finding& finding, const VerifyOptions& options) {
  return !IsAllowed(finding, options) && (options.strict || Describe(finding.code).severity == Severity::kError);
}

// Known loss is a failure even if nothing else is left. Warnings say nothing about an empty trace.
Verdict Decide(const Trace& trace, VerifyOptions options) {
  options.strict = options.strict && !trace.empty();
  const std::span<const Finding> findings = trace.ledger.findings.all();
  if (std::any_of(findings.begin(), findings.end(), [&](const Finding& each) { return Fails(each, options); }))
    return Verdict::kFail;
  return trace.empty() ? Verdict::kUnmeasurable : Verdict::kPass;
}

std::string DescribeClock(const Trace& trace, const MergedInput& input) {
  if (input.aligned_by.empty()) return "times as written";
  if (input.aligned_by == "reference" || input.aligned_by == "no times") return input.aligned_by;
  return fmt::format("{}{} by {}", input.shift_ns < 0 ? "" : "+", trace.FormatTime(input.shift_ns), input.aligned_by);
}

void AddInputs(const Trace& trace, Report& report) {
  constexpr size_t kInputLines = 4;
  const std::vector<MergedInput>& inputs = trace.source.inputs;
  Table table("inputs", {{"file"}, {"label"}, {"format"}, {"shift_ns"}, {"aligned_by"}, {"cpu_shift"}});
  for (const MergedInput& input : inputs) {
    if (table.size() < kInputLines) {
      report.overview.push_back(
          {.label = table.size() == 0 ? "Inputs" : "",
           .text = fmt::format("{} · {} · {}", input.label, input.format, DescribeClock(trace, input))});
    }
    table.AddRow({input.name, input.label, input.format, input.shift_ns,
                  input.aligned_by.empty() ? Value() : Value(input.aligned_by), input.cpu_shift});
  }
  if (inputs.size() > kInputLines)
    report.overview.push_back({.text = fmt::format("and {} more", FormatCount(inputs.size() - kInputLines))});
  report.tables.push_back(std::move(table));
}

}  // namespace

void CheckCodes(const std::vector<std::string>& codes) {
  std::vector<std::string_view> names;
  for (const CodeInfo& info : AllCodes()) names.push_back(info.name);
  std::sort(names.begin(), names.end());
  for (const std::string& code : codes) {
    if (std::binary_search(names.begin(), names.end(), code)) continue;
    throw Error(fmt::format("{} is not a finding code. The codes are: {}", Excerpt(code), fmt::join(names, ", ")));
  }
}

bool IsAllowed(const Finding& finding, const VerifyOptions& options) {
  return std::find(options.allow.begin(), options.allow.end(), Describe(finding.code).name) != options.allow.end();
}

Report Judge(const Trace& trace, const VerifyOptions& options) {
  CheckCodes(options.allow);
  const Trace::Source& source = trace.source;
  const auto unless_empty = [](std::string_view text) { return text.empty() ? Value() : Value(text); };
  Report report;
  report.verdict = Decide(trace, options);
  report.facts.AddCell("file", source.name);
  report.facts.AddCell("format", source.format);
  report.facts.AddCell("compression", unless_empty(source.compression));
  report.facts.AddCell("producer", unless_empty(source.producer));
  report.overview.push_back(
      {"File", source.name, source.stored_from.empty() ? "" : "stored from " + source.stored_from});
  report.overview.push_back(
      {.label = "Format",
       .text = fmt::format("{}{} · {}{}", source.format, source.producer.empty() ? "" : " from " + source.producer,
                           FormatBytes(trace.ledger.bytes.total),
                           source.compression.empty() ? "" : " inside " + source.compression)});
  AddInputs(trace, report);
  if (trace.empty())
    report.caveats.push_back({Caveat::Kind::kScope, fmt::format("{} has no slices, counters or samples", source.name)});
  return report;
}

Line VerdictLine(const Trace& trace, const VerifyOptions& options, Verdict verdict) {
  if (verdict == Verdict::kUnmeasurable)
    return {"Verdict", "UNMEASURABLE", "there is nothing to judge", Tone::kWarning};
  bool has_loose_ends = false;
  bool has_other_errors = false;
  bool has_excuses = false;
  for (const Finding& finding : trace.ledger.findings.all()) {
    if (Describe(finding.code).severity != Severity::kError) continue;
    const bool is_loose_end = finding.code == Code::kUnclosedSlice || finding.code == Code::kSpanUnclosed ||
                              finding.code == Code::kEndWithoutBegin;
    (IsAllowed(finding, options) ? has_excuses : is_loose_end ? has_loose_ends : has_other_errors) = true;
  }
  if (has_other_errors) return {"Verdict", "FAIL", "data is lost or contradicts itself; the rest was read", Tone::kBad};
  if (has_loose_ends)
    return {"Verdict", "FAIL", "slices lack a begin or end, as when recording starts or stops mid-work", Tone::kBad};
  if (verdict == Verdict::kFail) return {"Verdict", "FAIL", "--strict fails on warnings", Tone::kBad};
  const Findings& findings = trace.ledger.findings;
  if (findings.Count(Code::kSummaryMissing) > 0)
    return {"Verdict", "PASS", "what was recorded is whole, but the end may be missing", Tone::kWarning};
  if (!has_excuses && (!trace.ledger.losses.empty() || findings.Count(Code::kUnfinishedRecording) > 0))
    return {"Verdict", "PASS", "what was recorded is whole, but not everything was recorded", Tone::kWarning};
  return {"Verdict", "PASS", has_excuses ? "no loss found, other than what --allow excuses" : "no loss found",
          Tone::kGood};
}

Line FindingLine(const Finding& finding, const VerifyOptions& options) {
  const CodeInfo& info = Describe(finding.code);
  const bool is_allowed = IsAllowed(finding, options);
  return {.lead = fmt::format("{:<7}", is_allowed ? "allowed" : SeverityName(info.severity)),
          .text = fmt::format("{} ×{}: {}", info.name, FormatCount(finding.count), info.meaning),
          .tone = is_allowed                          ? Tone::kPlain
                  : info.severity == Severity::kError ? Tone::kBad
                                                      : Tone::kWarning};
}

std::vector<Finding> InReportOrder(const Findings& findings) {
  std::vector<Finding> ordered(findings.all().begin(), findings.all().end());
  const auto place = [](const Finding& finding) { return finding.first.front().place; };
  if (std::ranges::any_of(ordered, [&](const Finding& each) { return place(each).record.has_value(); })) {
    std::ranges::stable_sort(ordered, {}, [&](const Finding& each) { return place(each).offset.value_or(UINT64_MAX); });
  }
  return ordered;
}

Table FindingsTable(const Findings& findings, const VerifyOptions& options) {
  Table table("findings", {{"code"},
                           {"severity"},
                           {"count"},
                           {"message"},
                           {"offset"},
                           {"line"},
                           {"ts_ns"},
                           {"allowed"},
                           {"record"},
                           {"seq"}});
  for (const Finding& finding : InReportOrder(findings)) {
    const CodeInfo& info = Describe(finding.code);
    const Place& place = finding.first.front().place;
    table.AddRow({info.name, SeverityName(info.severity), finding.count, finding.Message(), OrNull(place.offset),
                  OrNull(place.line), OrNull(place.ts), IsAllowed(finding, options), OrNull(place.record),
                  OrNull(place.seq)});
  }
  return table;
}

void AddWarnings(const Findings& findings, Report& report) {
  report.tables.push_back(FindingsTable(findings));
  for (const Finding& finding : findings.all()) {
    if (Describe(finding.code).severity == Severity::kWarning) report.caveats.push_back(AsCaveat(finding));
  }
}

std::string DescribeSkipped(std::string_view kind, const Ledger::Skipped& amount) {
  const std::string count = amount.records > 0 ? fmt::format(" ×{}", FormatCount(amount.records)) : "";
  return fmt::format("{}{}, {}", kind, count, FormatBytes(amount.bytes));
}

}  // namespace assay
