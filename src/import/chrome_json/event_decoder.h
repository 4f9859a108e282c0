#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "import/chrome_json/event.h"
#include "import/chrome_json/id_cache.h"
#include "import/chrome_json/kineto_record.h"
#include "model/builders/event_batch.h"

namespace assay::chrome_json {

// An event that depends on others, such as a name or a piece of a profile. It is decoded once all have been read.
struct DeferredEvent {
  std::string text;
  uint64_t origin;
};

// What the decoder sets aside for the end of the import.
struct Leftovers {
  std::vector<DeferredEvent> deferred;
  // Kineto writes ts 0 and dur 0 for GPU work whose times it lost. Whether these are such cases depends on whether the
  // other times are anywhere near 0.
  Findings zero_kernels;
  int64_t earliest_nonzero_ts = kEndOfTime;
  LargeVector<KinetoRecord> kineto;

  void Take(Leftovers& other);
};

struct DecodedBatch {
  SealedBatch events;
  Leftovers leftovers;
};

// Gives each phase its meaning, and enters each event in the ledger. One for each worker.
class EventDecoder {
 public:
  EventDecoder(Dictionary& dictionary, BatchStorage storage, SimdLevel simd, bool links_gpu)
      : ids_(dictionary), batch_(storage) {
    if (links_gpu) kineto_.emplace(simd);
  }

  void Start(uint64_t offset);
  // The event has a "ph", and lies in a PaddedText that lasts until the batch is sealed.
  void Decode(const Event& event);
  DecodedBatch Seal();

  Ledger& ledger() { return batch_.ledger(); }

 private:
  using Slot = EventBatch::Slot;
  static constexpr int kRecentThreadBits = 8;
  static constexpr int kRecentOperationBits = 8;

  struct Times {
    int64_t ts = 0;
    int64_t dur = kOpenDuration;
    int64_t thread_ts = kUnknownTime;
    int64_t thread_dur = kUnknownTime;
  };

  // An id, and the process that it is local to, if any.
  struct ScopedId {
    Identifier id;
    Identifier process;
  };

  // A pid and tid of up to eight bytes each, as they are spelled.
  struct RecentThread {
    uint64_t pid = 0;
    uint64_t tid = 0;
    Slot slot = 0;
  };

  // An "id2" as it is spelled in the batch's text, and what else says which operation it means.
  struct RecentOperation {
    std::string_view id;
    uint64_t pid = 0;
    LabelId group;
    Slot slot = 0;
  };

  bool ReadTimes(const Event& event, char phase, Times& times);
  bool ReadThreadTime(const Event& event, Key key, int64_t& time);
  void AddComplete(const Event& event, const Times& times);
  void AddInstant(const Event& event, const Times& times);
  void AddSpan(const Event& event, Slot slot, int64_t ts, int64_t dur);
  void AddMark(const Event& event, Slot slot, int64_t ts, Mark::Kind kind);
  void AddStep(const Event& event, int64_t ts, Mark::Kind kind);
  void AddOwnFlow(const Event& event, Slot slot, int64_t ts);
  bool AddFlowPoint(const Event& event, char phase, int64_t ts);
  bool AddCounters(const Event& event, int64_t ts);
  void NoteOddArguments(const Event& event);
  void AddDetail(const Event& event, const Times& times);

  Slot ThreadSlot(const Event& event);
  Slot FindThreadSlot(const Event& event);
  Slot AsyncSlot(const Event& event);
  Slot FindAsyncSlot(const Event& event, LabelId group);
  Slot LegacyAsyncSlot(const Event& event);
  ScopedId IdOf(const Event& event);
  ScopedId ReadId2(const Event& event);

  void Skip(const Event& event, std::string_view kind);
  // Returns false.
  template <class Describer>
  bool Reject(const Event& event, Code code, const Describer& describe);

  IdCache ids_;
  EventBatch batch_;
  std::optional<KinetoReader> kineto_;
  Leftovers leftovers_;
  std::array<RecentThread, size_t{1} << kRecentThreadBits> recent_threads_;
  std::array<RecentOperation, size_t{1} << kRecentOperationBits> recent_operations_;
};

}  // namespace assay::chrome_json
