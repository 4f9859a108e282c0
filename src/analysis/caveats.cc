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
    if (finding.code == Code::kSummaryMissing) caveats.push_back(AsCaveat(finding));
    if (info.severity != Severity::kError || has_spans) continue;
    const auto& [offset, ts, line, record, seq] = finding.first.front().place;
    std::string place = offset ? fmt::format(", {}at byte {}", finding.count > 1 ? "first " : "", *offset) : "";
    if (offset && line) place += fmt::format(", line {}", *line);
    caveats.push_back({Caveat::Kind::kLoss,
                       fmt::format("{} ({} ×{}{})", info.meaning, info.name, FormatCount(finding.count), place)});
  }
  std::map<std::pair<Code, std::string_view>, LossSum> sums;
  for (const Loss& loss : trace.ledger.losses) {
    if (loss.from.value_or(from) < until && loss.until.value_or(until) > from) sums[{loss.code, loss.reason}].Add(loss);
  }
  for (const auto& [key, sum] : sums)
    caveats.push_back({Caveat::Kind::kLoss, sum.Describe(key.second, key.first, TimeUnit(trace))});
  return caveats;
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
