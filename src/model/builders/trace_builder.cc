#include "model/builders/trace_builder.h"

#include <fmt/core.h>

#include <numeric>

#include "model/builders/derived.h"

namespace assay {

TraceBuilder::TraceBuilder(const Workers& workers, bool details) : workers_(workers) {
  trace_.has_details = details;
  if (details) details_.storage = std::make_unique<Arena>();
}

ProcessId TraceBuilder::ProcessFor(Identifier pid) {
  const auto [entry, added] = processes_.try_emplace(pid, ProcessId::At(trace_.processes.size()));
  if (added) trace_.processes.push_back({.pid = pid});
  return entry->second;
}

ThreadId TraceBuilder::ThreadFor(Identifier pid, Identifier tid) {
  const auto [entry, added] = threads_.try_emplace({pid, tid}, ThreadId::At(trace_.threads.size()));
  if (added) trace_.threads.push_back({.tid = tid, .process = ProcessFor(pid)});
  return entry->second;
}

ArgSetId TraceBuilder::KeepArguments(std::string_view encoded) {
  Arena& storage = *details_.storage;
  details_.kept.push_back(&(storage.Allocate<std::string_view>(1)[0] = storage.Copy(encoded)));
  return ArgSetId::At(details_.kept.size() - 1);
}

TimelineId TraceBuilder::TimelineFor(const TimelineKey& key, Identifier owner) {
  const auto [known, added] = timelines_.try_emplace(key, TimelineId::At(trace_.timelines.size()));
  if (added) {
    trace_.timelines.push_back({
        .kind = key.kind,
        .process = key.kind == TimelineKind::kGlobal || owner == kNoOwner ? ProcessId{} : ProcessFor(owner),
        .thread = key.kind == TimelineKind::kThread ? ThreadFor(key.process, key.id) : ThreadId{},
    });
  }
  return known->second;
}

Timeline& TraceBuilder::TimelineAt(const TimelineKey& key, Identifier owner) {
  const TimelineId id = TimelineFor(key, owner);
  return trace_.timelines[id.index];
}

void TraceBuilder::Append(SealedBatch batch) {
  for (const SealedBatch::Entry& entry : batch.entries) Append(entry);
  if (!batch.details.empty()) details_.batches.push_back(batch.details);
  trace_.ledger.Take(batch.ledger);
}

RunsByTimeline TraceBuilder::GroupRuns() {
  RunsByTimeline grouped = {std::move(events_), std::vector<Run>(runs_.size()),
                            std::vector<size_t>(trace_.timelines.size() + 1)};
  for (const auto& [timeline, run] : runs_) ++grouped.bounds[timeline.index];
  std::inclusive_scan(grouped.bounds.begin(), grouped.bounds.end(), grouped.bounds.begin());
  for (; !runs_.empty(); runs_.pop_back())
    grouped.runs[--grouped.bounds[runs_.back().first.index]] = runs_.back().second;
  return grouped;
}

// As Perfetto names them: "memory id: 0x7 used".
void TraceBuilder::NameCounters() {
  Dictionary& dictionary = trace_.dictionary;
  for (const auto& [key, timeline] : timelines_) {
    if (key.kind != TimelineKind::kCounter || trace_.timelines[timeline.index].name) continue;
    const auto [name, series] = dictionary[key.label];
    std::string text(dictionary[name]);
    if (key.id) text += " id: " + dictionary[key.id];
    if (!dictionary[series].empty()) text += fmt::format("{}{}", text.empty() ? "" : " ", dictionary[series]);
    trace_.timelines[timeline.index].name = dictionary.Intern(text);
  }
}

void TraceBuilder::CheckLedger() {
  Ledger& ledger = trace_.ledger;
  if (ledger.Balances()) return;
  ledger.findings.Add(Code::kUnbalancedLedger, {}, [] { return "the parts of the ledger differ from its totals"; });
}

Trace TraceBuilder::Finish(const AssemblyOptions& options) && {
  NameCounters();
  for (const Sample& sample : trace_.samples) {
    if (sample.ts != kUnknownTime) trace_.bounds.Include({sample.ts, sample.ts});
  }
  AssembleTimelines(GroupRuns(), options, workers_, trace_, details_);
  if (trace_.has_details) AttachDetails(std::move(details_), workers_, trace_);
  PlaceSamples(trace_);
  CheckLedger();
  return std::move(trace_);
}

}  // namespace assay
