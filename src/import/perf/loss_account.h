#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "import/perf/events.h"
#include "model/ledger.h"

namespace assay::perf {

// What the kernel says that it dropped or did not sample, with the times between which it happened.
// Records must be given in the order of the file.
class LossAccount {
 public:
  explicit LossAccount(Ledger& ledger) : ledger_(ledger) {}

  // For every record that came through a ring, after any of the calls below.
  void Saw(const Stamp& stamp) {
    if (stamp.ts == kUnknownTime) return;
    if (stamp.cpu.index >= latest_by_cpu_.size()) {
      if (stamp.cpu.index >= kMostCpus) return;
      latest_by_cpu_.resize(stamp.cpu.index + 1, kUnknownTime);
    }
    latest_by_cpu_[stamp.cpu.index] = stamp.ts;
  }

  void Lost(const Stamp& stamp, uint64_t records, uint64_t place);
  void LostSamples(const Stamp& stamp, uint64_t samples, uint64_t place, bool is_closing_total);
  void Throttle(const Stamp& stamp, uint64_t stream, uint64_t place);
  void Unthrottle(const Stamp& stamp, uint64_t stream, uint64_t place);

  void Finish(const Events& events, uint64_t dropped_by_recorder) &&;

 private:
  static constexpr uint32_t kMostCpus = 1 << 16;

  std::optional<int64_t> StartOfLoss(const Stamp& stamp) const;
  void AddThrottle(Loss loss, uint64_t place);

  Ledger& ledger_;
  std::vector<int64_t> latest_by_cpu_;
  uint64_t placed_records_ = 0;
  uint64_t closing_total_ = 0;
  uint64_t closing_place_ = 0;
  absl::flat_hash_map<uint64_t, size_t> throttled_;  // Rows of the ledger's losses, by stream.
};

}  // namespace assay::perf
