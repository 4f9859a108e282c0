#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory>
#include <utility>

#include "base/memory.h"
#include "base/workers.h"
#include "model/builders/assembly.h"
#include "model/builders/details.h"
#include "model/builders/event_batch.h"
#include "model/builders/stack_builder.h"
#include "model/trace.h"

namespace assay {

// What importers fill. Timed events come in batches, which any thread may prepare; everything else is written to
// the trace directly. Rows are numbered in order of first mention, so that they do not depend on the batches.
class TraceBuilder {
 public:
  TraceBuilder(const Workers& workers, bool details);

  // While batches are being prepared, the dictionary may be interned into but not read.
  Trace& trace() { return trace_; }
  StackBuilder& stacks() { return stacks_; }
  BatchStorage batch_storage() { return {events_.get(), details_.storage.get()}; }

  // In the order of the input.
  void Append(SealedBatch batch);
  void Append(const SealedBatch::Entry& entry) { runs_.emplace_back(TimelineFor(entry.key, entry.owner), entry.run); }
  // A name that is set here takes the place of the usual one.
  Timeline& TimelineAt(const TimelineKey& key, Identifier owner);

  ProcessId ProcessFor(Identifier pid);
  ThreadId ThreadFor(Identifier pid, Identifier tid);

  void SetArgDecoder(ArgDecoder decoder, KeyDecoderMaker for_key = {}) {
    details_.decoder = std::move(decoder);
    details_.key_decoders = std::move(for_key);
  }
  // Copies them, and gives the value for a sample, or a kernel or ftrace event. Only for a trace with details.
  ArgSetId KeepArguments(std::string_view encoded);

  // Pairs, nests and links the events, and checks the ledger.
  Trace Finish(const AssemblyOptions& options = {}) &&;

 private:
  TimelineId TimelineFor(const TimelineKey& key, Identifier owner);
  RunsByTimeline GroupRuns();
  void NameCounters();
  void CheckLedger();

  const Workers& workers_;
  Trace trace_;
  StackBuilder stacks_{trace_};
  std::unique_ptr<Arena> events_ = std::make_unique<Arena>();
  DetailSources details_;
  absl::flat_hash_map<Identifier, ProcessId> processes_;
  absl::flat_hash_map<std::pair<Identifier, Identifier>, ThreadId> threads_;
  absl::flat_hash_map<TimelineKey, TimelineId> timelines_;
  std::deque<std::pair<TimelineId, Run>> runs_;
};

}  // namespace assay
