#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "import/chrome_json/kineto_record.h"
#include "model/trace.h"

namespace assay::chrome_json {

// A call's place in the order in which the host queued work.
struct Ticket {
  int64_t ts;
  int64_t correlation;

  auto operator<=>(const Ticket&) const = default;
};

struct KinetoSlice {
  const KinetoRecord* record;
  SliceId slice;
  ThreadId thread;
  SliceId op;                         // For a call.
  const KinetoSlice* call = nullptr;  // For the others.
  Ticket ticket{};
  bool is_answered = false;  // A call that other records refer to.
};

// Kineto's slices, each matched with the call that it came from.
class KinetoCalls {
 public:
  KinetoCalls(std::span<const KinetoRecord> records, const Trace& trace);

  std::span<const KinetoSlice> calls() const { return calls_; }
  // Kernels, copies and waits: by thread, and then in order of time.
  std::span<const KinetoSlice> results() const { return results_; }
  // Of the call with this id. If the trace lacks it, it comes just after the call before.
  Ticket TicketOf(int64_t correlation, int64_t near) const;

  // As PyTorch marks one of its operators.
  static bool IsOperator(std::string_view category) { return category == "cpu_op" || category == "Operator"; }

 private:
  void Collect(std::span<const KinetoRecord> records, const Timeline& timeline);
  // The call with this id, or else the one before. Null if there is neither.
  const KinetoSlice* Find(int64_t correlation, int64_t near) const;

  const Trace& trace_;
  std::vector<KinetoSlice> calls_;  // By correlation, and then in order of time.
  std::vector<KinetoSlice> results_;
};

}  // namespace assay::chrome_json
