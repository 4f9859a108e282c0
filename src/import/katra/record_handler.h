#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "import/katra/framing.h"
#include "import/katra/journal.h"

namespace assay::katra {

// Takes every record in the order of the file, and enters it in the ledger. Events go on to the journal.
class RecordHandler {
 public:
  RecordHandler(TraceBuilder& builder, uint64_t file_size);

  void Add(const Record& record, uint64_t offset, Framer::Frame frame);
  // Reports what only the end shows. A file that is cut short has its one finding already.
  void Finish(bool is_cut);

  std::vector<Journal::Origin> TakeOrigins() { return journal_.TakeOrigins(); }

 private:
  bool AddKnown(const Record& record, Position position);
  bool AddEvent(const Event& event, Position position);
  bool AddPoint(const Record& record, Position position);
  void AddCounterValue(Label label, Identifier pid, int64_t ts, uint64_t value);
  void AddSummary(const Summary& summary, Position position);
  void AddCut(Position position, uint64_t size);
  void CheckSummary();

  TraceBuilder& builder_;
  Trace& trace_;
  Ledger& ledger_;
  uint64_t file_size_;
  Journal journal_;
  EventBatch counters_;
  size_t counters_in_batch_ = 0;
  uint64_t counter_records_ = 0;
  absl::flat_hash_map<StringId, int64_t> latest_by_counter_;
  std::optional<Summary> summary_;  // The last.
  Position summary_position_{};
  Position most_dropped_position_{};
  uint64_t most_dropped_ = 0;
  bool is_cut_ = false;
};

}  // namespace assay::katra
