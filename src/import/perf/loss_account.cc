#include "import/perf/loss_account.h"

#include <fmt/core.h>

#include <utility>

#include "base/units.h"

namespace assay::perf {
namespace {

constexpr std::string_view kRingWasFull = "perf's ring buffer was full";

}  // namespace

void LossAccount::FinishRound() {
  if (earliest_in_round_ != kEndOfTime) earliest_in_last_round_ = std::exchange(earliest_in_round_, kEndOfTime);
}

// A loss is reported when room returns, and began after the last record of the same ring. Without CPU numbers, all
// that is known is that the recorder had yet to empty that ring, which it did in this round or the last.
std::optional<int64_t> LossAccount::StartOfLoss(const Stamp& stamp) const {
  const int64_t start = stamp.cpu.index < latest_by_cpu_.size() ? latest_by_cpu_[stamp.cpu.index]
                                                                : std::min(earliest_in_round_, earliest_in_last_round_);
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

// The closing totals cover the same drops as the LOST records, and also those after which no room returned.
void LossAccount::Finish() && {
  if (closing_total_ <= placed_records_) return;
  const uint64_t unplaced = closing_total_ - placed_records_;
  ledger_.losses.push_back({.reason = std::string(kRingWasFull), .records = unplaced});
  ledger_.findings.Add(Code::kProducerLoss, {.offset = closing_place_}, [&] {
    return fmt::format("perf's closing total is {} lost, {} of them at unknown times",
                       Counted(closing_total_, "record"), FormatCount(unplaced));
  });
}

}  // namespace assay::perf
