#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "import/katra/id_map.h"
#include "import/katra/open_spans.h"
#include "import/katra/records.h"
#include "model/builders/trace_builder.h"

namespace assay::katra {

// Where a record is in the file.
struct Position {
  uint64_t offset;
  uint64_t record;

  Place place() const { return {.offset = offset, .record = record}; }
};

// Takes events in the order of the file, checks them, and pairs and links them into `Trace::causality`.
class Journal {
 public:
  // The records that an event was made from. Kept only for a trace with details.
  struct Origin {
    uint64_t first;
    std::optional<uint64_t> end;
  };

  Journal(TraceBuilder& builder, size_t most_events);

  // False if the event is rejected.
  bool Add(const Event& event, Position position);
  // The spans that are open, in the order of the file.
  std::vector<OpenSpan> StillOpen() const;
  std::string Describe(const OpenSpan& span) const;
  // Pairs and links what came out of order, as the findings have told of it by now.
  void Finish();

  uint64_t closed_spans() const { return closed_spans_; }
  uint64_t requests() const { return requests_; }
  std::vector<Origin> TakeOrigins() { return std::move(origins_); }

 private:
  // What a seq stands for. 0 is none.
  using Named = uint32_t;
  static constexpr Named kRejected = UINT32_MAX;

  struct ThreadRecord {
    OpenSpans open;
    int64_t latest_ts = 0;
  };
  struct Type {
    LabelId label;
    CausalEvent::Role role;
  };
  struct RecentThread {
    uint64_t pid = 0;
    uint64_t tid = 0;
    ThreadId thread;
  };
  struct EarlyEnd {
    ThreadId thread;
    uint64_t span_id;
    uint64_t seq;
    int64_t ts;
    uint64_t offset;
  };

  static Named Name(size_t event, bool is_end) { return CausalPoint::Of(event, is_end).bits + 1; }
  static CausalPoint PointOf(Named named) { return {named - 1}; }

  template <class Describer>
  void Report(Code code, const Event& event, const Describer& describe);
  void CheckSeq(const Event& event);
  void CheckFields(const Event& event);
  Named Start(const Event& event, ThreadId thread);
  Named End(const Event& event, ThreadId thread);
  void CloseSpan(uint32_t row, int64_t ts, uint64_t offset);
  void AddCauses(const Event& event, Named effect);
  void Link(Named cause, Named effect);
  ThreadId ThreadOf(const Event& event);
  Type TypeOf(const Event& event);
  std::string Describe(const CausalEvent& event) const;

  TraceBuilder& builder_;
  Trace& trace_;
  Causality& causality_;
  SequenceCheck& check_;
  Position position_{};  // Of the event in hand.
  uint64_t previous_seq_ = 0;
  IdMap<Named> seqs_;
  IdMap<uint8_t> seen_requests_;
  uint64_t requests_ = 0;
  uint64_t closed_spans_ = 0;
  std::vector<ThreadRecord> threads_;
  std::array<RecentThread, 256> recent_threads_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, ThreadId> thread_ids_;
  std::array<std::array<Type, kKinds + kD3d12Calls>, kScopes> known_types_{};
  std::vector<EarlyEnd> early_ends_;
  std::vector<std::pair<uint64_t, uint64_t>> late_causes_;  // The seqs of a cause and its effect.
  std::vector<Origin> origins_;
};

}  // namespace assay::katra
