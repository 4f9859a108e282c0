#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/findings.h"
#include "model/ids.h"

namespace assay {

// Data that the producer dropped. What it does not say is left unknown.
struct Loss {
  std::optional<int64_t> from;
  std::optional<int64_t> until;
  CpuId cpu;
  ProcessId process;
  ThreadId thread;
  std::string reason;
  std::optional<uint64_t> records;
  std::optional<uint64_t> bytes;
  Code code = Code::kProducerLoss;  // The finding that it comes under.
};

// Whether it may lie between these times, of which the second is not included.
inline bool Overlaps(const Loss& loss, int64_t from, int64_t until) {
  return loss.from.value_or(from) < until && loss.until.value_or(until) > from;
}

// The account of where the input went. Each figure is counted by the code that does the work, and never derived from
// the others, so that the sums can be checked.
struct Ledger {
  struct Bytes {
    uint64_t total = 0;
    uint64_t decoded = 0;
    uint64_t skipped = 0;  // Understood, but not modelled.
    uint64_t damaged = 0;
  };
  struct Records {
    uint64_t read = 0;
    uint64_t imported = 0;
    uint64_t skipped = 0;
    uint64_t rejected = 0;
  };
  struct Skipped {
    uint64_t records = 0;
    uint64_t bytes = 0;
  };

  // Counts input that is understood but not modelled, in the totals and under its kind.
  void Skip(std::string_view kind, Skipped amount);
  // With a finding that gives its reason.
  void AddLoss(Loss loss, const Place& place);
  // Adds `other` to this and empties it.
  void Take(Ledger& other);

  bool Balances() const;
  // Unknown if the producer dropped records without saying how many.
  std::optional<uint64_t> LostRecords() const;

  Bytes bytes;
  Records records;
  std::map<std::string, Skipped, std::less<>> skipped_by_kind;
  Findings findings;
  std::vector<Loss> losses;
};

}  // namespace assay
