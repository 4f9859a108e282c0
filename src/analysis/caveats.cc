#include "analysis/caveats.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/units.h"

namespace assay {
namespace {

// All the losses that have one reason.
struct LossSum {
  void Add(const Loss& loss) {
    earliest = count++ == 0 ? loss.from : std::min(earliest, loss.from);
    records += loss.records.value_or(0);
    bytes += loss.bytes.value_or(0);
    if (loss.code == Code::kThrottled && loss.from && loss.until) duration += Int128{*loss.until} - *loss.from;
  }

  std::string Describe(std::string_view reason, Code code, std::string_view unit) const {
    const std::string amount = records > 0    ? fmt::format(": {} lost", Counted(records, "record"))
                               : bytes > 0    ? ": " + FormatBytes(bytes)
                               : duration > 0 ? fmt::format(" for {} in all", FormatDuration(duration))
                                              : "";
    return fmt::format("{}{} ({}{}{})", reason, amount, assay::Describe(code).name,
                       count > 1 ? " ×" + FormatCount(count) : "",
                       earliest ? fmt::format(", from {} {}", *earliest, unit) : "");
  }

  uint64_t count = 0;
  std::optional<int64_t> earliest;
  uint64_t records = 0;
  uint64_t bytes = 0;
  Int128 duration = 0;
};

bool LimitsScheduling(Code code) {
  return code == Code::kUnpairedSwitches || code == Code::kUnknownEvent || code == Code::kClockMismatch ||
         code == Code::kProducerWarning;
}

}  // namespace

Caveat AsCaveat(const Finding& finding) {
  const std::string others = finding.count > 1 ? fmt::format(" ×{}", FormatCount(finding.count)) : "";
  return {Caveat::Kind::kLoss, fmt::format("{} ({}{})", finding.Message(), Describe(finding.code).name, others)};
}

void MarkUnmeasurable(std::string_view reason, Report& report) {
  report.verdict = Verdict::kUnmeasurable;
  report.caveats.push_back({Caveat::Kind::kScope, fmt::format("unmeasurable: {}", reason)});
}

std::vector<Caveat> LossCaveats(const Trace& trace, int64_t from, int64_t until) {
  std::vector<Caveat> caveats;
  for (const Finding& finding : trace.ledger.findings.all()) {
    const CodeInfo& info = Describe(finding.code);
    const bool has_spans = IsProducerLoss(finding.code) || finding.code == Code::kAuxLoss;
    const bool needs_detail = finding.code == Code::kSummaryMissing || finding.code == Code::kUnreadableInput;
    if (needs_detail) caveats.push_back(AsCaveat(finding));
    if (info.severity != Severity::kError || has_spans || needs_detail) continue;
    const auto& [offset, ts, line, record, seq] = finding.first.front().place;
    std::string place = offset ? fmt::format(", {}at byte {}", finding.count > 1 ? "first " : "", *offset) : "";
    if (offset && line) place += fmt::format(", line {}", *line);
    if (const std::string& input = finding.first.front().input; !input.empty()) place += ", in " + input;
    caveats.push_back({Caveat::Kind::kLoss,
                       fmt::format("{} ({} ×{}{})", info.meaning, info.name, FormatCount(finding.count), place)});
  }
  std::map<std::pair<Code, std::string_view>, LossSum> sums;
  for (const Loss& loss : trace.ledger.losses) {
    if (Overlaps(loss, from, until)) sums[{loss.code, loss.reason}].Add(loss);
  }
  for (const auto& [key, sum] : sums)
    caveats.push_back({Caveat::Kind::kLoss, sum.Describe(key.second, key.first, TimeUnit(trace))});
  return caveats;
}

Report WithSource(const Trace& trace, Report report) {
  report.timebase = {trace.bounds.empty() ? 0 : trace.bounds.start, trace.is_in_ticks};
  const auto note = [&](std::string text) { report.caveats.push_back({Caveat::Kind::kScope, std::move(text)}); };
  for (const Finding& finding : trace.ledger.findings.all()) {
    if (finding.code == Code::kUnrelatedClocks || finding.code == Code::kSkippedInput) note(AsCaveat(finding).text);
  }
  const auto moved = std::ranges::find_if(trace.source.inputs, &MergedInput::cpu_shift);
  if (moved != trace.source.inputs.end()) {
    note(fmt::format("inputs that were scheduled at the same time keep their CPUs apart: CPU 0 of {} is CPU {} here",
                     moved->label, moved->cpu_shift));
  }
  for (const std::string& cut : trace.source.cuts) note("the trace is cut to " + cut);
  if (trace.is_in_ticks) note("times are in ticks, not nanoseconds: the trace has no frequency (see --frequency)");
  return report;
}

std::vector<Caveat> SampleCaveats(const Trace& trace) {
  std::vector<Caveat> caveats;
  for (const Finding& finding : trace.ledger.findings.all()) {
    if (Describe(finding.code).limits_samples) caveats.push_back(AsCaveat(finding));
  }
  return caveats;
}

std::vector<Caveat> SchedulingCaveats(const Trace& trace) {
  std::vector<Caveat> caveats;
  for (const Finding& finding : trace.ledger.findings.all()) {
    if (LimitsScheduling(finding.code) || finding.code == Code::kUnfinishedRecording)
      caveats.push_back(AsCaveat(finding));
  }
  return caveats;
}

std::string_view TimeUnit(const Trace& trace) { return trace.is_in_ticks ? "ticks" : "ns"; }

std::vector<Caveat> QueryCaveats(const Trace& trace) {
  std::vector<Caveat> caveats = LossCaveats(trace);
  for (const Finding& finding : trace.ledger.findings.all()) {
    if (Describe(finding.code).limits_samples || LimitsScheduling(finding.code)) caveats.push_back(AsCaveat(finding));
  }
  return caveats;
}

}  // namespace assay
