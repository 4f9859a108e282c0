#include "import/katra/record_handler.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/byte_reader.h"
#include "base/text.h"
#include "base/units.h"
#include "import/katra/header.h"

namespace assay::katra {
namespace {

constexpr size_t kShortestEvent = 77;
constexpr size_t kCountersPerBatch = 16384;
constexpr size_t kMostListedSpans = 20;

}  // namespace

RecordHandler::RecordHandler(TraceBuilder& builder, uint64_t file_size)
    : builder_(builder),
      trace_(builder.trace()),
      ledger_(trace_.ledger),
      file_size_(file_size),
      journal_(builder, file_size / kShortestEvent),
      counters_(builder.batch_storage()) {}

void RecordHandler::Add(const Record& record, uint64_t offset, Framer::Frame frame) {
  const Position position = {offset, ledger_.records.read++};
  if (record.type < Record::Type::kUnknown) [[likely]] {
    ++(AddKnown(record, position) ? ledger_.records.imported : ledger_.records.rejected);
    ledger_.bytes.decoded += frame.size - record.trailing;
    if (record.trailing == 0) return;
    ledger_.Skip(kTrailingBytesKind, {.bytes = record.trailing});
    ledger_.findings.Add(Code::kTrailingBytes, position.place(), [&] { return Counted(record.trailing, "byte"); });
  } else if (record.type == Record::Type::kUnknown) {
    ledger_.Skip("records of an unknown type", {.records = 1, .bytes = frame.size});
    ledger_.findings.Add(Code::kUnknownEvent, position.place(),
                         [&] { return fmt::format("a record of type {}", record.index); });
  } else {
    ++ledger_.records.rejected;
    ledger_.bytes.damaged += frame.size;
    if (frame.is_cut) return AddCut(position, frame.size);
    ledger_.findings.Add(Code::kRecordUndecodable, position.place(),
                         [&] { return fmt::format("{} are left out", Counted(frame.size, "byte")); });
  }
}

inline bool RecordHandler::AddKnown(const Record& record, Position position) {
  if (record.type == Record::Type::kEvent) return AddEvent(record.event, position);
  if (record.type != Record::Type::kSummary) return AddPoint(record, position);
  AddSummary(record.summary, position);
  return true;
}

// Besides being an instant, an event of the counter phase gives a value if its payload has just one.
inline bool RecordHandler::AddEvent(const Event& event, Position position) {
  if (!journal_.Add(event, position)) return false;
  if (event.phase != Phase::kCounter || (event.payload_type != kGpuPayload && event.payload_type != kSyncPayload))
    return true;
  ByteReader payload(event.payload);
  const PayloadLayout& layout = kPayloads.at(event.payload_type);
  Dictionary& dictionary = trace_.dictionary;
  const Label label = {dictionary.Intern(KindName(event.kind)),
                       dictionary.Intern(fmt::format("{} {}", layout.fields[0], payload.U32()))};
  AddCounterValue(label, dictionary.Identify(std::to_string(event.pid)), static_cast<int64_t>(event.ts), payload.U64());
  return true;
}

bool RecordHandler::AddPoint(const Record& record, Position position) {
  const NamedPoint& point = record.point;
  const bool is_counter = record.type == Record::Type::kCounter;
  const auto subject = [&] { return fmt::format("{} {}", is_counter ? "counter" : "marker", Excerpt(point.name)); };
  counter_records_ += is_counter ? 1 : 0;
  if (point.ts >= kEndOfTime) {
    ledger_.findings.Add(Code::kBadTimestamp, position.place(), subject);
    return false;
  }
  const auto ts = static_cast<int64_t>(point.ts);
  const StringId name = trace_.dictionary.Intern(point.name);
  if (const int64_t latest = std::exchange(latest_by_counter_[is_counter ? name : StringId{}], ts); ts < latest) {
    ledger_.findings.Add(Code::kTimeReversed, position.place(),
                         [&] { return fmt::format("by {} at the {}", FormatDuration(latest - ts), subject()); });
  }
  trace_.bounds.Include({ts, ts});
  if (is_counter) {
    AddCounterValue({name}, trace_.processes.empty() ? Identifier{} : trace_.processes.front().pid, ts, point.value);
  } else {
    trace_.causality.epochs.push_back({ts, name});
  }
  return true;
}

void RecordHandler::AddCounterValue(Label label, Identifier pid, int64_t ts, uint64_t value) {
  const TimelineKey key = {.kind = TimelineKind::kCounter, .label = trace_.dictionary.Intern(label), .process = pid};
  counters_.Add(counters_.Timeline(key, pid), CounterPoint{ts, Number::OfUnsigned(value)});
  if (++counters_in_batch_ % kCountersPerBatch == 0) builder_.Append(counters_.Seal());
}

void RecordHandler::AddSummary(const Summary& summary, Position position) {
  if (summary_) {
    ledger_.findings.Add(Code::kSummaryMisplaced, summary_position_.place(),
                         [&] { return fmt::format("record {} is another", position.record); });
  }
  summary_ = summary;
  summary_position_ = position;
  if (summary.dropped <= most_dropped_) return;
  most_dropped_ = summary.dropped;
  most_dropped_position_ = position;
}

void RecordHandler::AddCut(Position position, uint64_t size) {
  is_cut_ = true;
  const std::vector<OpenSpan> open = journal_.StillOpen();
  std::vector<std::string> listed;
  for (const OpenSpan& span : std::span(open).first(std::min(open.size(), kMostListedSpans)))
    listed.push_back(fmt::format("{} (seq {})", journal_.Describe(span), trace_.causality.events[span.event].seq));
  if (open.size() > listed.size()) listed.push_back(fmt::format("and {} more", open.size() - listed.size()));
  ledger_.findings.Add(Code::kTruncated, position.place(), [&] {
    const std::string where = size == 0 ? "it ends here" : "it ends " + Counted(size, "byte") + " into this record";
    return open.empty()
               ? where
               : fmt::format("{}, with {}: {}", where, Counted(open.size(), "open span"), fmt::join(listed, "; "));
  });
}

void RecordHandler::CheckSummary() {
  const Summary& summary = *summary_;
  const Place place = summary_position_.place();
  if (const uint64_t after = ledger_.records.read - summary_position_.record - 1; after > 0)
    ledger_.findings.Add(Code::kSummaryMisplaced, place, [&] { return Counted(after, "record") + " after it"; });

  // A record that could not be read explains any difference.
  const bool are_all_read = ledger_.findings.Count(Code::kRecordUndecodable) == 0 && !is_cut_;
  std::vector<std::string> differences;
  const auto compare = [&](const char* name, uint64_t declared, uint64_t found) {
    AddMetadata(trace_, fmt::format("summary.{}", name), declared);
    if (declared != found && are_all_read)
      differences.push_back(fmt::format("{} is {}, and the file has {}", name, declared, found));
  };
  compare("event_count", summary.events, trace_.causality.check->events);
  compare("span_count", summary.spans, journal_.closed_spans());
  compare("request_count", summary.requests, journal_.requests());
  compare("counter_events", summary.counters, counter_records_);
  AddMetadata(trace_, "summary.duration_ns", summary.duration);
  AddMetadata(trace_, "summary.overhead_ns", summary.overhead);
  AddMetadata(trace_, "summary.dropped", summary.dropped);
  if (!differences.empty())
    ledger_.findings.Add(Code::kSummaryMismatch, place, [&] { return fmt::to_string(fmt::join(differences, "; ")); });

  if (most_dropped_ == 0) return;
  ledger_.findings.Add(Code::kEventsDropped, most_dropped_position_.place(), [&] {
    return FormatCount(most_dropped_) + ", which also counts each cause left out after an event's second";
  });
  ledger_.losses.push_back({.reason = "Katra's profiler dropped events, or some of their causes",
                            .records = most_dropped_,
                            .code = Code::kEventsDropped});
}

void RecordHandler::Finish(bool is_cut) {
  const Position end = {file_size_, ledger_.records.read};
  if (is_cut && !is_cut_ && ledger_.findings.Count(Code::kTruncated) == 0) AddCut(end, 0);
  is_cut_ |= is_cut;
  const std::vector<OpenSpan> open = journal_.StillOpen();
  trace_.causality.check->unclosed_spans = open.size();
  for (const OpenSpan& span : is_cut_ ? std::span<const OpenSpan>() : open) {
    const CausalEvent& begin = trace_.causality.events[span.event];
    ledger_.findings.Add(Code::kSpanUnclosed, {span.offset, begin.ts, {}, span.record, begin.seq},
                         [&] { return journal_.Describe(span); });
  }
  if (summary_) {
    CheckSummary();
  } else if (!is_cut_) {
    ledger_.findings.Add(Code::kSummaryMissing, end.place(), [&] { return Counted(end.record, "record") + " in all"; });
  }
  journal_.Finish();
  builder_.Append(counters_.Seal());
  std::ranges::stable_sort(trace_.causality.epochs, {}, &Epoch::ts);
}

}  // namespace assay::katra
