#include "import/perf/loss_account.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace assay::perf {
namespace {

constexpr std::string_view kRingWasFull = "perf's ring buffer was full";

}  // namespace

// A loss is reported when room returns, and began after the last record of the same ring. Without CPU numbers, nothing
// says which that was.
std::optional<int64_t> LossAccount::StartOfLoss(const Stamp& stamp) const {
  const int64_t start = stamp.cpu.index < latest_by_cpu_.size() ? latest_by_cpu_[stamp.cpu.index] : kUnknownTime;
  return start <= stamp.ts ? KnownTime(start) : std::nullopt;
}

void LossAccount::Lost(const Stamp& stamp, uint64_t records, uint64_t place) {
  if (records == 0) return;
  placed_records_ += records;
  ledger_.losses.push_back({.from = StartOfLoss(stamp),
                            .until = KnownTime(stamp.ts),
                            .cpu = stamp.cpu,
                            .reason = std::string(kRingWasFull),
                            .records = records});
  ledger_.findings.Add(Code::kProducerLoss, {.offset = place, .ts = KnownTime(stamp.ts)}, [&] {
    return fmt::format("{} did not fit the ring buffer; record with a larger -m", Counted(records, "record"));
  });
}

void LossAccount::LostSamples(const Stamp& stamp, uint64_t samples, uint64_t place, bool is_closing_total) {
  if (samples == 0) return;
  if (is_closing_total) {
    if (closing_total_ == 0) closing_place_ = place;
    closing_total_ += samples;
    return;
  }
  ledger_.losses.push_back({.from = StartOfLoss(stamp),
                            .until = KnownTime(stamp.ts),
                            .cpu = stamp.cpu,
                            .reason = "the hardware dropped samples",
                            .records = samples});
  ledger_.findings.Add(Code::kProducerLoss, {.offset = place, .ts = KnownTime(stamp.ts)},
                       [&] { return "the hardware dropped " + Counted(samples, "sample"); });
}

void LossAccount::AddThrottle(Loss loss, uint64_t place) {
  ledger_.findings.Add(Code::kThrottled, {.offset = place, .ts = loss.from ? loss.from : loss.until}, [] {
    return "samples came faster than kernel.perf_event_max_sample_rate; record with a lower -F";
  });
  loss.reason = "the kernel throttled sampling";
  loss.code = Code::kThrottled;
  ledger_.losses.push_back(std::move(loss));
}

void LossAccount::Throttle(const Stamp& stamp, uint64_t stream, uint64_t place) {
  throttled_[stream] = ledger_.losses.size();
  AddThrottle({.from = KnownTime(stamp.ts), .cpu = stamp.cpu}, place);
}

void LossAccount::Unthrottle(const Stamp& stamp, uint64_t stream, uint64_t place) {
  const auto open = throttled_.extract(stream);
  if (!open) return AddThrottle({.until = KnownTime(stamp.ts), .cpu = stamp.cpu}, place);
  Loss& loss = ledger_.losses[open.mapped()];
  if (loss.from <= stamp.ts) loss.until = KnownTime(stamp.ts);
}

void LossAccount::Finish(const Events& events, uint64_t dropped_by_recorder) && {
  if (dropped_by_recorder > 0) {
    ledger_.losses.push_back({.reason = "simpleperf's own buffer was full", .records = dropped_by_recorder});
    ledger_.findings.Add(Code::kProducerLoss, {}, [&] {
      return Counted(dropped_by_recorder, "record") + " did not fit simpleperf's own buffer";
    });
  }
  if (std::ranges::any_of(events.all(), &Event::overwrites)) {
    constexpr std::string_view kReason = "it was recorded with --overwrite, which keeps only the latest records";
    ledger_.losses.push_back({.reason = std::string(kReason), .code = Code::kProducerDiscarded});
    ledger_.findings.Add(Code::kProducerDiscarded, {}, [&] { return kReason; });
  }
  // The closing totals cover the same drops as the LOST records, and also those after which no room returned.
  if (closing_total_ <= placed_records_) return;
  const uint64_t unplaced = closing_total_ - placed_records_;
  ledger_.losses.push_back({.reason = std::string(kRingWasFull), .records = unplaced});
  ledger_.findings.Add(Code::kProducerLoss, {.offset = closing_place_}, [&] {
    return fmt::format("perf's closing total is {} lost, {} of them at unknown times",
                       Counted(closing_total_, "record"), FormatCount(unplaced));
  });
}

}  // namespace assay::perf
