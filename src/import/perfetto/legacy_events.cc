#include "import/perfetto/legacy_events.h"

#include <fmt/core.h>

#include <vector>

#include "base/text.h"

namespace assay::perfetto {
namespace {

using DestinationKind = Destination::Kind;

// The members of a flat "debug" dictionary.
class PlainArguments final : public ArgSink {
 public:
  explicit PlainArguments(std::string_view encoded) { FlatArguments::Decode(encoded, *this); }

  void AddNull(std::string_view /*key*/) override {}
  void AddBool(std::string_view key, bool value) override { AddNumber(key, Number::OfUnsigned(value ? 1 : 0)); }
  void AddNumber(std::string_view key, Number value) override {
    if (key.starts_with(kPrefix)) numbers.emplace_back(key.substr(kPrefix.size()), value);
  }
  void AddText(std::string_view key, std::string_view text) override {
    if (key == "debug.step") step = text;
  }

  std::vector<std::pair<std::string_view, Number>> numbers;
  std::string_view step;

 private:
  static constexpr std::string_view kPrefix = "debug.";
};

class LegacyAdder {
 public:
  LegacyAdder(const LegacyEvent& event, Context& context, std::optional<EventBatch::Slot>& slot)
      : event_(event),
        context_(context),
        slot_(slot),
        place_(context.batch.PlaceOf(event.origin)),
        label_(context.Intern(event.label)) {}

  Fate Add() {
    switch (event_.phase) {
      case 'B': return AddMark(OnTrack(), Mark::kBegin);
      case 'E': return AddMark(OnTrack(), Mark::kEnd);
      case 'X': return AddComplete();
      case 'i':
      case 'I':
      case 'R': return AddSpan(InstantDestination(), 0);
      case 'b':
      case 'S': return AddMark(Async(), Mark::kBegin);
      case 'e':
      case 'F': return AddMark(Async(), Mark::kEnd);
      case 'n': return AddSpan(Async(), 0);
      case 'T':
      case 'p': return AddStep();
      case 's':
      case 't':
      case 'f': return AddFlowPoint();
      case 'C': return AddCounters();
      case 'M':
        context_.sequence->yield.notes.push_back({Note::Kind::kMetadataEvent, event_.origin, event_.time, event_.site,
                                                  event_.label.name, std::string(context_.arguments.encoded())});
        return Fate::kImported;
      default: return context_.Skip(fmt::format("legacy events of phase {}", Excerpt({&event_.phase, 1})));
    }
  }

 private:
  Destination OnTrack(DestinationKind kind = DestinationKind::kTrack) const {
    return {.site = event_.site, .clock = event_.time.clock, .kind = kind, .space = event_.space};
  }

  Destination InstantDestination() const {
    return OnTrack(event_.instant_scope == legacy_event::kGlobalScope    ? DestinationKind::kGlobal
                   : event_.instant_scope == legacy_event::kProcessScope ? DestinationKind::kProcess
                                                                         : DestinationKind::kTrack);
  }

  // The old events are matched by name, whatever their category.
  Destination Async() const {
    const bool is_old = event_.phase != 'b' && event_.phase != 'e' && event_.phase != 'n';
    Destination async = OnTrack(event_.id_scope == LegacyEvent::IdScope::kGlobal ? DestinationKind::kAsync
                                                                                 : DestinationKind::kLocalAsync);
    async.id = event_.id;
    async.label = context_.Intern(is_old ? Label{event_.label.name} : Label{event_.scope, event_.label.category});
    async.space |= is_old ? 1 : 0;
    return async;
  }

  EventBatch::Slot TakeSlot(const Destination& destination) {
    const EventBatch::Slot slot = slot_.emplace(context_.SlotOf(destination));
    AddBoundFlow(event_, slot, context_);
    return slot;
  }

  Fate AddMark(const Destination& destination, Mark::Kind kind) {
    context_.batch.Add(TakeSlot(destination), Mark::Of(event_.time.ns, label_, kind, place_));
    return Fate::kLeftToPairing;
  }

  Fate AddSpan(const Destination& destination, int64_t dur) {
    context_.batch.Add(TakeSlot(destination), Span{event_.time.ns, dur, label_, place_});
    return Fate::kImported;
  }

  Fate AddComplete() {
    if (!event_.dur) return AddSpan(OnTrack(), kOpenDuration);
    const bool fits = *event_.dur >= 0 && *event_.dur < kEndOfTime - std::max<int64_t>(event_.time.ns, 0);
    return fits ? AddSpan(OnTrack(), *event_.dur)
                : context_.Reject(Code::kBadDuration, fmt::format("{} ns", *event_.dur));
  }

  // As Perfetto has them: an instant that is named after the step.
  Fate AddStep() {
    if (const StringId step = context_.Intern(PlainArguments(context_.arguments.encoded()).step))
      label_ = context_.Intern(Label{step, event_.label.category});
    return AddSpan(Async(), 0);
  }

  Fate AddFlowPoint() {
    using Role = FlowPoint::Role;
    using Binding = FlowPoint::Binding;
    if (event_.id_scope == LegacyEvent::IdScope::kNone)
      return context_.Reject(Code::kBadRecord, "a flow event has no id");
    const Role role = event_.phase == 's' ? Role::kStart : event_.phase == 't' ? Role::kStep : Role::kFinish;
    const Binding binding =
        role != Role::kFinish || event_.binds_to_enclosing ? Binding::kEnclosingSlice : Binding::kNextSlice;
    FlowPoint point = {event_.time.ns, {event_.id}, label_, place_, role, binding, true};
    if (event_.id_scope == LegacyEvent::IdScope::kProcess) {
      const int64_t pid = event_.site.pid != kNoId ? event_.site.pid : context_.sequence->state.thread.pid;
      point.id = context_.dictionary.Identify(fmt::format("{} in process {}", event_.id, pid));
      point.is_id_a_number = false;
    }
    context_.batch.Add(context_.SlotOf(OnTrack()), point);
    return Fate::kImported;
  }

  Fate AddCounters() {
    const PlainArguments arguments(context_.arguments.encoded());
    Destination counter = OnTrack(DestinationKind::kNamedCounter);
    counter.id = event_.id_scope == LegacyEvent::IdScope::kNone
                     ? Identifier::kMissing
                     : context_.dictionary.Identify(fmt::format("{:#x}", event_.id)).bits;
    for (const auto& [series, value] : arguments.numbers) {
      counter.label = context_.Intern(Label{event_.label.name, context_.Intern(series)});
      context_.batch.Add(context_.SlotOf(counter), CounterPoint{event_.time.ns, value});
    }
    return arguments.numbers.empty() ? context_.Reject(Code::kBadCounterValue, "a counter event has no number")
                                     : Fate::kImported;
  }

  const LegacyEvent& event_;
  Context& context_;
  std::optional<EventBatch::Slot>& slot_;
  uint32_t place_;
  LabelId label_;
};

}  // namespace

void AddBoundFlow(const LegacyEvent& event, EventBatch::Slot slot, Context& context) {
  using Role = FlowPoint::Role;
  const uint32_t direction = event.flow_direction;
  if (direction == 0) return;
  const Role role = direction == legacy_event::kFlowIn    ? Role::kReceive
                    : direction == legacy_event::kFlowOut ? Role::kStart
                                                          : Role::kStep;
  context.batch.Add(slot, FlowPoint{event.time.ns,
                                    {event.bind_id},
                                    {},
                                    context.batch.PlaceOf(event.origin),
                                    role,
                                    FlowPoint::Binding::kOwnSlice,
                                    true});
}

Fate AddLegacyEvent(const LegacyEvent& event, Context& context, std::optional<EventBatch::Slot>& slot) {
  return LegacyAdder(event, context, slot).Add();
}

}  // namespace assay::perfetto
