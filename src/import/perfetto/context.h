#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/perfetto/sequence.h"
#include "model/builders/flat_arguments.h"

namespace assay::perfetto {

// The slices, flows and counter values of one sequence in one window.
struct Harvest {
  SealedBatch batch;
  std::vector<Destination> destinations;  // For each entry of the batch, as is the next.
  std::vector<uint64_t> first_origins;
  std::vector<RecordDetail> details;
};

// What came of a packet.
enum class Fate : uint8_t {
  kImported,
  kLeftToPairing,  // Which counts the record.
  kRejected,
  kSkipped,
};

// One worker's tools, and the packet that it is at.
class Context {
 public:
  Context(TraceBuilder& builder, const Tracks& tracks)
      : tracks(tracks),
        dictionary(builder.trace().dictionary),
        batch(builder.batch_storage()),
        details_(builder.batch_storage().details) {}

  bool wants_details() const { return batch.wants_details(); }
  uint64_t origin() const { return window_offset + packet->place; }
  uint64_t OriginOf(const char* part) const { return window_offset + packet->PlaceOf(part); }
  Place place() const { return {.offset = origin()}; }

  // Empty for empty text.
  StringId Intern(std::string_view text);
  LabelId Intern(Label label);
  // Reports an entry that is missing, and gives empty text for it.
  std::string_view InternedText(uint32_t field, uint64_t iid, std::string_view what);
  void ReportMissing(std::string_view what, uint64_t iid);

  EventBatch::Slot SlotOf(const Destination& destination) {
    return recent_ && destination == harvest_.destinations[*recent_] ? *recent_ : FindSlot(destination);
  }
  // Gives the sequence's losses their end.
  void NoteTime(ClockTime now) const;
  void AddLoss(Loss loss) {
    sequence->yield.losses.push_back({origin(), sequence->latest_time, time, std::move(loss)});
  }

  // With what `arguments` holds.
  void AddDetail(uint64_t at, int64_t thread_ts, int64_t thread_dur);

  Fate Reject(Code code, std::string_view detail);
  Fate Skip(std::string kind);
  // A part of a packet that is otherwise imported. `kind` is a literal.
  void SkipPart(std::string_view kind, size_t bytes) { skipped_parts_.emplace_back(kind, bytes); }
  // Enters the packet in the ledger.
  void Settle(Fate fate);

  Harvest Seal();

  const Tracks& tracks;
  Dictionary& dictionary;
  EventBatch batch;
  FlatArguments arguments;
  Arena texts;

  uint64_t window_offset = 0;
  Sequence* sequence = nullptr;
  const Packet* packet = nullptr;
  std::optional<ClockTime> time;  // Of the packet.

 private:
  EventBatch::Slot FindSlot(const Destination& destination);

  Arena* details_;
  Harvest harvest_;
  absl::flat_hash_map<Destination, EventBatch::Slot> slots_;
  std::optional<EventBatch::Slot> recent_;
  absl::flat_hash_map<std::string_view, StringId> strings_;
  absl::flat_hash_map<std::pair<StringId, StringId>, LabelId> labels_;
  std::string skipped_kind_;
  std::vector<std::pair<std::string_view, size_t>> skipped_parts_;
};

}  // namespace assay::perfetto
