#include "import/katra/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "assay/error.h"
#include "base/byte_reader.h"
#include "base/units.h"

namespace assay::katra {
namespace {

using Shape = CausalEvent::Shape;

constexpr size_t kMostSpansAndInstants = 2'000'000'000;
constexpr uint32_t kMostLabels = 1 << 28;

}  // namespace

Journal::Journal(TraceBuilder& builder, size_t most_events)
    : builder_(builder),
      trace_(builder.trace()),
      causality_(trace_.causality),
      check_(causality_.check.emplace()),
      seqs_(most_events),
      seen_requests_(most_events) {
  // Growing would copy them, and what stays unused is never touched.
  causality_.events.reserve(most_events);
  causality_.causes.reserve(most_events);
}

template <class Describer>
[[gnu::cold, gnu::noinline]] void Journal::Report(Code code, const Event& event, const Describer& describe) {
  Place place = position_.place();
  place.seq = event.seq;
  if (event.ts < kEndOfTime) place.ts = event.ts;
  trace_.ledger.findings.Add(code, place, describe);
}

bool Journal::Add(const Event& event, Position position) {
  position_ = position;
  CheckSeq(event);
  CheckFields(event);
  if (event.request_id) requests_ += std::exchange(seen_requests_[*event.request_id], 1) == 0 ? 1 : 0;

  Named named = kRejected;
  if (event.ts >= kEndOfTime) {
    Report(Code::kBadTimestamp, event, [&] { return fmt::format("{} ns", event.ts); });
  } else {
    const ThreadId thread = ThreadOf(event);
    const auto ts = static_cast<int64_t>(event.ts);
    named = event.phase == Phase::kEnd ? End(event, thread) : Start(event, thread);
    const int64_t latest = std::exchange(threads_[thread.index].latest_ts, ts);
    if (named != kRejected) trace_.bounds.Include({ts, ts});
    if (named != kRejected && ts < latest && event.seq > previous_seq_) {
      Report(Code::kTimeReversed, event,
             [&] { return fmt::format("by {} on {}", FormatDuration(latest - ts), trace_.Describe(thread)); });
    }
  }
  AddCauses(event, named);
  if (Named& known = seqs_[event.seq]; known == 0) {
    known = named;
  } else {
    Report(Code::kSeqDuplicate, event, [&] { return fmt::format("{}; causes mean the first", event.seq); });
  }
  previous_seq_ = event.seq;
  return named != kRejected;
}

inline void Journal::CheckSeq(const Event& event) {
  if (check_.events++ > 0 && event.seq <= previous_seq_) {
    Report(Code::kSeqNotIncreasing, event, [&] { return fmt::format("{} follows {}", event.seq, previous_seq_); });
  }
  check_.max_seq = std::max(check_.max_seq.value_or(0), event.seq);
}

inline void Journal::CheckFields(const Event& event) {
  if (event.confidence && (std::isnan(*event.confidence) || *event.confidence < 0 || *event.confidence > 1))
    Report(Code::kBadConfidence, event, [&] { return fmt::format("{}", *event.confidence); });
  if (event.scope < kScopes && event.kind.is_known() && event.phase <= Phase::kCounter && event.has_known_payload())
    return;
  Report(Code::kUnknownVariant, event, [&] {
    return event.scope >= kScopes          ? ScopeName(event.scope)
           : !event.kind.is_known()        ? KindName(event.kind)
           : event.phase > Phase::kCounter ? PhaseName(event.phase)
                                           : fmt::format("payload {}", event.payload_type);
  });
}

inline Journal::Named Journal::Start(const Event& event, ThreadId thread) {
  const size_t row = causality_.events.size();
  if (row == kMostSpansAndInstants)
    throw Error(fmt::format("the trace has over {} spans and instants, the limit", kMostSpansAndInstants));
  const Type type = TypeOf(event);
  CausalEvent& added = causality_.events.emplace_back();
  added.ts = static_cast<int64_t>(event.ts);
  added.seq = event.seq;
  added.thread = thread;
  added.label = type.label.index & (kMostLabels - 1);
  added.shape = Shape::kInstant;
  added.role = type.role;
  if (trace_.has_details) origins_.push_back({position_.offset});

  if (event.phase == Phase::kBegin && event.span_id) {
    added.shape = Shape::kOpenSpan;
    threads_[thread.index].open.Open({*event.span_id, position_.offset, position_.record, static_cast<uint32_t>(row)});
  } else if (event.phase != Phase::kInstant) {
    added.role = CausalEvent::Role::kLink;
    if (event.phase == Phase::kBegin) Report(Code::kBeginWithoutSpanId, event, [&] { return Describe(added); });
  } else if (const uint64_t cost = event.cost.value_or(0); cost < kEndOfTime - event.ts) {
    added.length = static_cast<int64_t>(cost);
  } else {
    Report(Code::kBadDuration, event, [&] { return fmt::format("{} costs {} ns", Describe(added), cost); });
  }
  return Name(row, false);
}

inline Journal::Named Journal::End(const Event& event, ThreadId thread) {
  const auto ts = static_cast<int64_t>(event.ts);
  const auto subject = [&] { return fmt::format("{} on {}", KindName(event.kind), trace_.Describe(thread)); };
  if (!event.span_id) {
    Report(Code::kEndWithoutSpanId, event, subject);
    return kRejected;
  }
  const std::optional<OpenSpan> span = threads_[thread.index].open.Close(*event.span_id);
  if (!span) {
    Report(Code::kEndWithoutBegin, event, [&] { return fmt::format("{}, span {}", subject(), *event.span_id); });
    early_ends_.push_back({thread, *event.span_id, event.seq, ts, position_.offset});
    return kRejected;
  }
  ++closed_spans_;
  CausalEvent& begin = causality_.events[span->event];
  const LabelId begun = {begin.label};
  if (const LabelId ended = TypeOf(event).label;
      ended != begun && trace_.dictionary[ended].name != trace_.dictionary[begun].name) {
    Report(Code::kSpanKindMismatch, event,
           [&] { return fmt::format("{} closes {}", KindName(event.kind), Describe(*span)); });
  }
  if (ts < begin.ts) {
    Report(Code::kSpanNegative, event,
           [&] { return fmt::format("{}, by {}", Describe(*span), FormatDuration(begin.ts - ts)); });
    // Its length is unknown, and an open span would claim the rest of the trace.
    begin.shape = Shape::kInstant;
    begin.role = CausalEvent::Role::kLink;
    return kRejected;
  }
  CloseSpan(span->event, ts, position_.offset);
  return Name(span->event, true);
}

inline void Journal::CloseSpan(uint32_t row, int64_t ts, uint64_t offset) {
  CausalEvent& begin = causality_.events[row];
  begin.shape = Shape::kSpan;
  begin.length = ts - begin.ts;
  if (trace_.has_details) origins_[row].end = offset;
}

inline void Journal::AddCauses(const Event& event, Named effect) {
  for (ByteReader causes(event.causes); !causes.rest().empty();) {
    const uint64_t seq = causes.U64();
    const Named cause = seq < event.seq ? seqs_.Find(seq) : 0;
    if (cause == 0) {
      Report(seq == event.seq ? Code::kCauseSelf : Code::kCauseUnknown, event,
             [&] { return fmt::format("{} names seq {}", KindName(event.kind), seq); });
    }
    if (cause == 0 || cause == kRejected || effect == kRejected) {
      if (seq != event.seq) late_causes_.emplace_back(seq, event.seq);
      continue;
    }
    Link(cause, effect);
    if (const int64_t early = causality_.TimeOf(PointOf(cause)) - static_cast<int64_t>(event.ts); early > 0) {
      Report(Code::kEffectBeforeCause, event,
             [&] { return fmt::format("{} is {} before seq {}", KindName(event.kind), FormatDuration(early), seq); });
    }
  }
}

// An end that names its own begin says nothing new.
inline void Journal::Link(Named cause, Named effect) {
  if (PointOf(cause).event() != PointOf(effect).event()) causality_.causes.push_back({PointOf(cause), PointOf(effect)});
}

inline ThreadId Journal::ThreadOf(const Event& event) {
  RecentThread& recent = recent_threads_[event.tid % recent_threads_.size()];
  if (recent.tid == event.tid && recent.pid == event.pid && recent.thread) return recent.thread;
  ThreadId& thread = thread_ids_[{event.pid, event.tid}];
  if (!thread) {
    const auto identify = [&](uint64_t id) { return trace_.dictionary.Identify(std::to_string(id)); };
    thread = builder_.ThreadFor(identify(event.pid), identify(event.tid));
    threads_.resize(trace_.threads.size());
  }
  recent = {event.pid, event.tid, thread};
  return thread;
}

inline Journal::Type Journal::TypeOf(const Event& event) {
  const Kind kind = event.kind;
  Type unknown{};
  Type& type = event.scope < kScopes && kind.is_known()
                   ? known_types_[event.scope][kind.index == kD3d12Kind ? kKinds + kind.call : kind.index]
                   : unknown;
  if (type.label) [[likely]]
    return type;
  Dictionary& dictionary = trace_.dictionary;
  const Label label = {dictionary.Intern(KindName(kind)), dictionary.Intern(ScopeName(event.scope))};
  type = {dictionary.Intern(label), RoleOf(kind)};
  if (type.label.index >= kMostLabels) throw Error(fmt::format("the trace has over {} names, the limit", kMostLabels));
  return type;
}

std::string Journal::Describe(const CausalEvent& event) const {
  const Dictionary& dictionary = trace_.dictionary;
  return fmt::format("{} on {}", dictionary[dictionary[LabelId{event.label}].name], trace_.Describe(event.thread));
}

std::string Journal::Describe(const OpenSpan& span) const {
  return fmt::format("{}, span {}", Describe(causality_.events[span.event]), span.id);
}

std::vector<OpenSpan> Journal::StillOpen() const {
  std::vector<OpenSpan> spans;
  for (const ThreadRecord& thread : threads_) thread.open.AppendTo(spans);
  std::ranges::sort(spans, {}, &OpenSpan::offset);
  return spans;
}

void Journal::Finish() {
  std::ranges::stable_sort(early_ends_, {}, &EarlyEnd::seq);
  for (const EarlyEnd& end : early_ends_) {
    OpenSpans& open = threads_[end.thread.index].open;
    const std::optional<OpenSpan> span = open.Close(end.span_id);
    if (!span) continue;
    if (const CausalEvent& begin = causality_.events[span->event]; begin.seq >= end.seq || begin.ts > end.ts) {
      open.Open(*span);
      continue;
    }
    CloseSpan(span->event, end.ts, end.offset);
    trace_.bounds.Include({end.ts, end.ts});
    if (Named& named = seqs_[end.seq]; named == kRejected) named = Name(span->event, true);
    --trace_.ledger.records.rejected;
    ++trace_.ledger.records.imported;
  }
  for (const auto& [cause_seq, effect_seq] : late_causes_) {
    const Named cause = seqs_.Find(cause_seq);
    const Named effect = seqs_.Find(effect_seq);
    if (cause != 0 && cause != kRejected && effect != kRejected) Link(cause, effect);
  }
}

}  // namespace assay::katra
