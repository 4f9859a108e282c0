#include "import/perfetto/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "import/perfetto/packet.h"

namespace assay::perfetto {
namespace {

// Empty for a count that is no loss.
std::string_view BufferLoss(uint32_t field) {
  using namespace trace_stats::buffer;
  switch (field) {
    case kChunksOverwritten: return "wrapped, and the oldest packets were overwritten: chunks_overwritten";
    case kChunksDiscarded: return "was full, and later packets are missing: chunks_discarded";
    case kPatchesFailed: return "lost parts of packets: patches_failed";
    case kAbiViolations: return "was given damaged chunks: abi_violations";
    case kWriterPacketLoss: return "was not given all packets: trace_writer_packet_loss";
    default: return "";
  }
}

std::string_view ServiceLoss(const Field& field) {
  using namespace trace_stats;
  switch (field.number) {
    case kChunksDiscarded: return "the tracing service discarded chunks: chunks_discarded";
    case kPatchesDiscarded: return "the tracing service discarded parts of packets: patches_discarded";
    case kInvalidPackets: return "the tracing service refused packets: invalid_packets";
    case kFinalFlushOutcome:
      return field.value == kFlushFailed ? "the last flush failed, so the end may be missing: final_flush_outcome" : "";
    default: return "";
  }
}

}  // namespace

void Statistics::AddTraceStats(std::string_view stats, uint64_t origin) {
  const auto raise = [&](Count& count, uint64_t value) {
    if (value > count.value) count = {value, origin};
  };
  size_t buffer = 0;
  ForEachField(stats, [&](const Field& field) {
    if (field.value > 0 && !ServiceLoss(field).empty()) raise(of_service_[field.number], field.value);
    if (field.number != trace_stats::kBufferStats) return;
    ForEachField(field.bytes, [&](const Field& count) {
      if (count.value > 0 && !BufferLoss(count.number).empty()) raise(by_buffer_[{buffer, count.number}], count.value);
    });
    ++buffer;
  });
}

void Statistics::AddFtraceStats(std::string_view stats, uint64_t origin, Findings& findings) {
  using namespace ftrace_stats;
  const bool is_start = FindField(stats, kPhase).value == kStartOfTrace;
  ForEachField(stats, [&](const proto::Field& field) {
    if (is_start && (field.number == kAtraceErrors || field.number == kFailedEvents) && !field.bytes.empty()) {
      findings.Add(Code::kProducerWarning, {origin}, [&] {
        return (field.number == kAtraceErrors ? "atrace said " : "ftrace could not enable ") + Excerpt(field.bytes);
      });
    }
    if (field.number != kCpuStats) return;
    uint64_t lost = 0;
    for (const uint32_t number : {cpu::kOverrun, cpu::kCommitOverrun, cpu::kDroppedEvents})
      lost += FindField(field.bytes, number).value;
    CpuCounts& counts = by_cpu_[FindField(field.bytes, cpu::kCpu).u32()];
    if (is_start) {
      counts.at_start = std::min(counts.at_start.value_or(lost), lost);
    } else if (lost > counts.at_end.value) {
      counts.at_end = {lost, origin};
    }
  });
}

void Statistics::Finish(const Times& times, Ledger& ledger) const {
  const auto add = [&](std::string reason, const Count& count, Loss loss = {}) {
    if (!times.all.empty()) {
      loss.from = loss.from.value_or(times.all.start);
      loss.until = std::max(loss.until.value_or(times.all.end), SaturatedSum(*loss.from, 1));
    }
    loss.reason = std::move(reason);
    const Place place = {count.origin, loss.from};
    ledger.AddLoss(std::move(loss), place);
  };

  std::map<uint32_t, std::vector<size_t>> flagged;
  for (size_t index = 0; index < ledger.losses.size(); ++index) {
    if (!ledger.losses[index].records) flagged[ledger.losses[index].cpu.index].push_back(index);
  }
  for (const auto& [cpu, counts] : by_cpu_) {
    if (counts.at_end.value <= counts.at_start.value_or(0)) continue;
    const uint64_t lost = counts.at_end.value - counts.at_start.value_or(0);
    if (const std::vector<size_t>& gaps = flagged[cpu]; gaps.size() == 1) {
      ledger.losses[gaps.front()].records = lost;
    } else {
      const Loss span =
          gaps.empty() ? Loss{} : Loss{ledger.losses[gaps.front()].from, ledger.losses[gaps.back()].until};
      add("the kernel's trace buffer overran", counts.at_end,
          {.from = span.from, .until = span.until, .cpu = {cpu}, .records = lost});
    }
  }

  for (const auto& [key, count] : by_buffer_) {
    Loss loss;
    if (key.second == trace_stats::buffer::kChunksOverwritten) loss.until = times.last_start;
    if (key.second == trace_stats::buffer::kChunksDiscarded) loss.from = times.first_stop;
    add(fmt::format("trace buffer {} {} = {}", key.first, BufferLoss(key.second), FormatCount(count.value)), count,
        loss);
  }
  for (const auto& [field, count] : of_service_)
    add(fmt::format("{} = {}", ServiceLoss({.number = field, .value = count.value}), FormatCount(count.value)), count);
}

}  // namespace assay::perfetto
