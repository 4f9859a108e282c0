#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/name_totals.h"
#include "analysis/trust.h"
#include "base/units.h"

namespace assay {
namespace {

std::string DescribePlace(const Trace& trace, const Occurrence& occurrence) {
  const Place& place = occurrence.place;
  std::vector<std::string> parts;
  if (!occurrence.input.empty()) parts.push_back(occurrence.input);
  if (place.record) parts.push_back(fmt::format("record {}", *place.record));
  if (place.offset) parts.push_back(fmt::format("byte {}", *place.offset));
  if (place.line) parts.push_back(fmt::format("line {}", *place.line));
  if (place.seq) parts.push_back(fmt::format("seq {}", *place.seq));
  if (place.ts && !trace.bounds.empty())
    parts.push_back("at " + trace.FormatTime(Int128{*place.ts} - trace.bounds.start));
  return parts.empty() ? "" : fmt::format("{}: ", fmt::join(parts, ", "));
}

Table PlacesTable(const std::vector<Finding>& findings) {
  std::vector<std::pair<Code, const Occurrence*>> kept;
  for (const Finding& finding : findings) {
    for (const Occurrence& occurrence : finding.first) kept.emplace_back(finding.code, &occurrence);
  }
  std::ranges::stable_sort(kept, {}, [](const auto& each) { return each.second->place.record.value_or(UINT64_MAX); });
  Table table("places", {{"code"}, {"offset"}, {"line"}, {"ts_ns"}, {"detail"}, {"record"}, {"seq"}, {"input"}});
  for (const auto& [code, occurrence] : kept) {
    const auto& [offset, ts, line, record, seq] = occurrence->place;
    table.AddRow({Describe(code).name, OrNull(offset), OrNull(line), OrNull(ts), occurrence->detail, OrNull(record),
                  OrNull(seq), occurrence->input.empty() ? Value() : Value(occurrence->input)});
  }
  return table;
}

void AddFindings(const Trace& trace, const VerifyOptions& options, Report& report) {
  const std::vector<Finding> findings = InReportOrder(trace.ledger.findings);
  for (const Finding& finding : findings) {
    const CodeInfo& info = Describe(finding.code);
    report.overview.push_back({});
    report.overview.push_back(FindingLine(finding, options));
    for (const Occurrence& occurrence : finding.first)
      report.overview.push_back({.text = "  " + DescribePlace(trace, occurrence) + occurrence.detail});
    if (finding.count > finding.first.size()) {
      report.overview.push_back(
          {.text = fmt::format("  and {} more", FormatCount(finding.count - finding.first.size()))});
    }
    if (IsAllowed(finding, options)) {
      report.caveats.push_back(
          {Caveat::Kind::kScope, fmt::format("--allow excused {} ×{}", info.name, FormatCount(finding.count))});
    }
  }
  if (!findings.empty()) report.overview.push_back({});
  report.tables.push_back(FindingsTable(trace.ledger.findings, options));
  report.tables.push_back(PlacesTable(findings));
}

void AddSequenceCheck(const SequenceCheck& check, const Findings& findings, Report& report) {
  const bool is_monotonic = findings.Count(Code::kSeqNotIncreasing) == 0;
  const bool are_causes_known = findings.Count(Code::kCauseUnknown) + findings.Count(Code::kCauseSelf) == 0;
  report.facts.AddCell("event_count", check.events);
  report.facts.AddCell("max_seq", OrNull(check.max_seq));
  report.facts.AddCell("monotonic", is_monotonic);
  report.facts.AddCell("causal_ok", are_causes_known);
  report.facts.AddCell("unclosed_spans", check.unclosed_spans);
  if (!check.max_seq) return;
  report.overview.push_back(
      {.label = "Events",
       .text = fmt::format("{}, up to seq {} · {} order · causes {} · {}", FormatCount(check.events), *check.max_seq,
                           is_monotonic ? "in" : "out of", are_causes_known ? "sound" : "unsound",
                           Counted(check.unclosed_spans, "unclosed span"))});
}

// "Bytes  1,000 = 900 decoded + 100 skipped + 0 damaged", and the same as facts.
void AddSum(std::string_view label, std::string_view group,
            std::span<const std::pair<std::string_view, uint64_t>> terms, Report& report) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : terms) {
    report.facts.AddCell(fmt::format("ledger.{}.{}", group, name), count);
    parts.push_back(fmt::format("{} {}", FormatCount(count), name));
  }
  report.overview.push_back(
      {.label = std::string(label),
       .text = fmt::format("{} = {}", parts.front(), fmt::join(parts.begin() + 1, parts.end(), " + "))});
}

void AddLedger(const Ledger& ledger, Report& report) {
  const auto& [total, decoded, skipped_bytes, damaged] = ledger.bytes;
  const auto& [read, imported, skipped_records, rejected] = ledger.records;
  using Terms = std::array<std::pair<std::string_view, uint64_t>, 4>;
  AddSum("Bytes", "bytes",
         Terms{{{"total", total}, {"decoded", decoded}, {"skipped", skipped_bytes}, {"damaged", damaged}}}, report);
  AddSum("Records", "records",
         Terms{{{"read", read}, {"imported", imported}, {"skipped", skipped_records}, {"rejected", rejected}}}, report);
  const std::optional<uint64_t> lost = ledger.LostRecords();
  report.facts.AddCell("ledger.records.lost", OrNull(lost));
  if (lost != 0) {
    report.overview.push_back(
        {.label = "Lost",
         .text = (lost ? Counted(*lost, "record") : "an unknown number of records") + ", by the producer"});
  }

  Table skipped("skipped", {{"kind"}, {"records"}, {"bytes"}});
  for (const auto& [kind, amount] : ledger.skipped_by_kind) {
    report.overview.push_back({.label = skipped.size() == 0 ? "Skipped" : "", .text = DescribeSkipped(kind, amount)});
    skipped.AddRow({kind, amount.records, amount.bytes});
  }
  report.tables.push_back(std::move(skipped));

  Table losses("losses", {{"reason"}, {"from_ns"}, {"until_ns"}, {"records"}, {"bytes"}, {"code"}, {"cpu"}});
  for (const Loss& loss : ledger.losses) {
    losses.AddRow({loss.reason, OrNull(loss.from), OrNull(loss.until), OrNull(loss.records), OrNull(loss.bytes),
                   Describe(loss.code).name, CpuCell(loss.cpu)});
  }
  report.tables.push_back(std::move(losses));
}

}  // namespace

Report Verify(const Trace& trace, const VerifyOptions& options) {
  Report report = Judge(trace, options);
  report.main_table = "findings";
  report.overview.push_back(VerdictLine(trace, options, report.verdict.value_or(Verdict::kUnmeasurable)));
  AddFindings(trace, options, report);
  if (trace.causality.check) AddSequenceCheck(*trace.causality.check, trace.ledger.findings, report);
  AddLedger(trace.ledger, report);
  return report;
}

}  // namespace assay
