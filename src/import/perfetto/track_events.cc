#include <fmt/core.h>

#include <bit>
#include <vector>

#include "import/perfetto/annotations.h"
#include "import/perfetto/legacy_events.h"
#include "import/perfetto/payloads.h"

namespace assay::perfetto {
namespace {

namespace event_field = track_event;

// Nearly every event is a type, a name, a category and a track. Those are read in one pass, and the rest in another.
class TrackEventReader {
 public:
  explicit TrackEventReader(Context& context)
      : context_(context), state_(context.sequence->state), time_(context.time) {}

  Fate Read() {
    ForEachField(context_.packet->payload(), [&](const Field& field) { ReadCommonField(field); });
    if (is_plain_) return AddPlain();
    Rest rest;
    ForEachField(context_.packet->payload(), [&](const Field& field) { ReadRareField(field, rest); });
    return AddWithRest(rest);
  }

 private:
  using Numbers = std::vector<uint64_t>;

  struct Rest {
    Numbers flows;
    Numbers last_flows;
    Numbers extra_tracks;
    Numbers extra_values;
    Numbers extra_double_tracks;
    Numbers extra_double_values;
    std::optional<Number> value;
    std::optional<std::string_view> legacy;
  };

  [[gnu::always_inline]] void ReadCommonField(const Field& field) {
    switch (field.number) {
      case event_field::kType: type_ = field.u32(); return;
      case event_field::kTrackUuid: uuid_ = field.value; return;
      case event_field::kNameIid: name_iid_ = field.value; return;
      case event_field::kName: name_ = field.bytes; return;
      case event_field::kCategories:
        category_ = field.bytes;
        ++categories_;
        return;
      case event_field::kCategoryIids:
        category_iid_ = field.value;
        categories_ += field.has_bytes() ? 2 : 1;
        return;
      case event_field::kDebugAnnotations: has_arguments_ = true; return;
      case event_field::kExtraCounterValues:
        // Chrome gives each event its thread's time.
        is_plain_ = is_plain_ && !field.has_bytes() && !first_extra_value_;
        first_extra_value_ = field.value;
        return;
      default: is_plain_ = false;
    }
  }

  void ReadRareField(const Field& field, Rest& rest) {
    using namespace track_event;
    const auto collect = [&](Numbers& numbers, proto::WireType type = proto::WireType::varint) {
      ForEachNumber(
          field, [&](uint64_t number) { numbers.push_back(number); }, type);
    };
    switch (field.number) {
      case kType:
      case kTrackUuid:
      case kNameIid:
      case kName:
      case kCategories:
      case kCategoryIids:
      case kDebugAnnotations: return;
      case kFlowIds: return collect(rest.flows, proto::WireType::fixed64);
      case kFlowIdsOld: return collect(rest.flows);
      case kTerminatingFlowIds: return collect(rest.last_flows, proto::WireType::fixed64);
      case kTerminatingFlowIdsOld: return collect(rest.last_flows);
      case kExtraCounterTrackUuids: return collect(rest.extra_tracks);
      case kExtraCounterValues: return collect(rest.extra_values);
      case kExtraDoubleCounterTrackUuids: return collect(rest.extra_double_tracks);
      case kExtraDoubleCounterValues: return collect(rest.extra_double_values, proto::WireType::fixed64);
      case kCounterValue: rest.value = {Number::Kind::kSigned, field.value}; return;
      case kDoubleCounterValue: rest.value = {Number::Kind::kReal, field.value}; return;
      case kLegacyEvent: return CheckMessage(rest.legacy.emplace(field.bytes));
      case kTimestampAbsoluteUs: return SetLegacyTime(field.value);
      case kTimestampDeltaUs:
        if (state_.reference_us) *state_.reference_us += field.value;
        context_.sequence->last_difference = context_.origin();
        return SetLegacyTime(context_.sequence->has_gap ? std::nullopt : state_.reference_us);
      case kThreadTimeAbsoluteUs: thread_ts_ = NanosecondsOf(field.value).value_or(kUnknownTime); return;
      case kThreadTimeDeltaUs:
        thread_ts_ = NanosecondsOf(state_.reference_thread_us += field.value).value_or(kUnknownTime);
        return;
      case kTaskExecution:
      case kLogMessage:
      case kSourceLocation:
      case kSourceLocationIid: has_arguments_ = true; return;
      default: context_.SkipPart("typed arguments of track events", field.bytes.size());
    }
  }

  void SetLegacyTime(std::optional<uint64_t> microseconds) {
    const std::optional<int64_t> ns = microseconds ? NanosecondsOf(*microseconds) : std::nullopt;
    time_ = ns ? std::optional(ClockTime{*ns, kLegacyClock}) : std::nullopt;
    if (time_) context_.NoteTime(*time_);
  }

  Label ReadLabel() {
    std::string categories(category_);
    if (categories_ > 1 || category_iid_ != 0) {
      categories.clear();
      const auto append = [&](std::string_view text) { categories.append(categories.empty() ? "" : ",").append(text); };
      ForEachField(context_.packet->payload(), [&](const Field& field) {
        if (field.number == event_field::kCategories) append(field.bytes);
        if (field.number != event_field::kCategoryIids) return;
        ForEachNumber(field, [&](uint64_t iid) {
          append(context_.InternedText(interned_data::kEventCategories, iid, "category"));
        });
      });
    }
    return {
        context_.Intern(name_iid_ != 0 ? context_.InternedText(interned_data::kEventNames, name_iid_, "name") : name_),
        context_.Intern(categories)};
  }

  LabelId FindLabel() {
    if (categories_ > 1 || !name_.empty() || !category_.empty()) return context_.Intern(ReadLabel());
    if (const LabelId known = state_.FindLabel(name_iid_, category_iid_)) return known;
    const Label label = ReadLabel();
    const LabelId id = context_.Intern(label);
    // What is missing may yet be interned.
    if ((name_iid_ == 0 || label.name) && (category_iid_ == 0 || label.category))
      state_.KeepLabel(name_iid_, category_iid_, id);
    return id;
  }

  // Chrome's legacy events ask for their thread by giving the track 0.
  Site SiteOf() const {
    const uint64_t uuid = uuid_.value_or(state_.track);
    return uuid == 0 && (!uuid_ || type_ == event_field::kUnspecified) ? state_.thread : Site{uuid};
  }

  void AddCounter(uint64_t uuid, Number value, bool is_extra) {
    const CounterKind* const counter = context_.tracks.FindCounter(uuid);
    if (counter != nullptr && counter->is_incremental) {
      Number& sum = state_.counter_sums.try_emplace(uuid, Number{value.kind, 0}).first->second;
      const bool are_integers = sum.kind == Number::Kind::kSigned && value.kind == sum.kind;
      sum = are_integers ? Number{sum.kind, sum.bits + value.bits}
                         : Number{Number::Kind::kReal, std::bit_cast<uint64_t>(sum.AsDouble() + value.AsDouble())};
      value = sum;
    }
    if (is_extra && counter != nullptr && counter->builtin_type == counter_descriptor::kThreadTime) {
      if (value.kind != Number::Kind::kSigned ||
          __builtin_mul_overflow(static_cast<int64_t>(value.bits), counter->multiplier, &thread_ts_))
        thread_ts_ = kUnknownTime;
      return;
    }
    // Its id says whether the values are sums already.
    const Destination values = {.site = {uuid},
                                .id = counter != nullptr ? 1U : 0U,
                                .clock = now_.clock,
                                .kind = Destination::Kind::kTrackValues};
    context_.batch.Add(context_.SlotOf(values), CounterPoint{now_.ns, value});
  }

  void AddExtraCounters(std::span<const uint64_t> tracks, std::span<const uint64_t> values, Number::Kind kind) {
    for (size_t index = 0; index < std::min(tracks.size(), values.size()); ++index)
      AddCounter(tracks[index], {kind, values[index]}, true);
    if (values.size() > tracks.size())
      context_.Reject(Code::kLostState, "an event has counter values but no tracks for them");
  }

  void ReadArguments() {
    context_.arguments.Clear();
    if (!has_arguments_) return;
    ForEachField(context_.packet->payload(), [&](const Field& field) {
      field.number == event_field::kDebugAnnotations ? AddAnnotation(field.bytes, context_)
                                                     : AddTypedArgument(field, context_);
    });
  }

  Fate AddSlice(EventBatch::Slot slot, LabelId label) {
    const uint32_t place = context_.packet->place;
    if (context_.wants_details()) {
      ReadArguments();
      context_.AddDetail(context_.origin(), thread_ts_, kUnknownTime);
    }
    if (type_ == event_field::kInstant) {
      context_.batch.Add(slot, Span{now_.ns, 0, label, place});
      return Fate::kImported;
    }
    context_.batch.Add(slot,
                       Mark::Of(now_.ns, label, type_ == event_field::kSliceBegin ? Mark::kBegin : Mark::kEnd, place));
    return Fate::kLeftToPairing;
  }

  bool is_slice() const { return type_ >= event_field::kSliceBegin && type_ <= event_field::kInstant; }

  bool SettleTime() {
    if (time_) now_ = *time_;
    return time_ && now_.ns != kUnknownTime && now_.ns != kEndOfTime;
  }

  Fate AddPlain() {
    if (!is_slice() || !SettleTime()) {
      Rest rest;
      if (first_extra_value_) rest.extra_values.push_back(*first_extra_value_);
      return AddWithRest(rest);
    }
    const LabelId label = FindLabel();
    if (first_extra_value_) AddExtraCounters(state_.extra_tracks, {&*first_extra_value_, 1}, Number::Kind::kSigned);
    return AddSlice(context_.SlotOf({.site = SiteOf(), .clock = now_.clock}), label);
  }

  Fate AddWithRest(const Rest& rest) {
    if (!SettleTime()) return context_.Reject(Code::kBadTimestamp, "a track event has no usable time");
    LegacyEvent legacy = {.time = now_, .origin = context_.origin(), .site = SiteOf()};
    const int64_t thread_dur = rest.legacy ? ReadLegacy(*rest.legacy, legacy) : kUnknownTime;
    const LabelId label = is_slice() ? FindLabel() : LabelId{};
    if (!is_slice() && legacy.phase != 0) legacy.label = ReadLabel();

    using Tracks = std::span<const uint64_t>;
    AddExtraCounters(rest.extra_tracks.empty() ? Tracks(state_.extra_tracks) : Tracks(rest.extra_tracks),
                     rest.extra_values, Number::Kind::kSigned);
    AddExtraCounters(
        rest.extra_double_tracks.empty() ? Tracks(state_.extra_double_tracks) : Tracks(rest.extra_double_tracks),
        rest.extra_double_values, Number::Kind::kReal);
    if (type_ == event_field::kCounter) {
      if (!rest.value) return context_.Reject(Code::kBadCounterValue, "a counter event has no value");
      AddCounter(legacy.site.uuid, *rest.value, false);
      return Fate::kImported;
    }

    std::optional<EventBatch::Slot> slot;
    Fate fate = Fate::kImported;
    if (is_slice()) {
      fate = AddSlice(slot.emplace(context_.SlotOf({.site = legacy.site, .clock = now_.clock})), label);
      AddBoundFlow(legacy, *slot, context_);
    } else if (legacy.phase != 0) {
      if (context_.wants_details() || NeedsArguments(legacy.phase)) ReadArguments();
      fate = AddLegacyEvent(legacy, context_, slot);
      if (context_.wants_details() && fate <= Fate::kLeftToPairing)
        context_.AddDetail(legacy.origin, thread_ts_, thread_dur);
    } else {
      return type_ == event_field::kUnspecified ? context_.Reject(Code::kBadRecord, "a track event has no type")
                                                : context_.Skip(fmt::format("track events of type {}", type_));
    }
    if (slot) AddFlows(*slot, rest);
    return fate;
  }

  void AddFlows(EventBatch::Slot slot, const Rest& rest) {
    const auto add = [&](uint64_t id, FlowPoint::Role role) {
      context_.batch.Add(
          slot, FlowPoint{now_.ns, {id}, {}, context_.packet->place, role, FlowPoint::Binding::kOwnSlice, true});
    };
    for (const uint64_t id : rest.flows) add(id, FlowPoint::Role::kPass);
    for (const uint64_t id : rest.last_flows) add(id, FlowPoint::Role::kFinish);
  }

  // Returns the duration on the thread's clock.
  int64_t ReadLegacy(std::string_view message, LegacyEvent& event) {
    using namespace legacy_event;
    int64_t thread_dur = kUnknownTime;
    ForEachField(message, [&](const proto::Field& field) {
      switch (field.number) {
        case kNameIid: name_iid_ = name_iid_ != 0 ? name_iid_ : field.value; return;
        case kPhase: event.phase = static_cast<char>(field.value); return;
        case kDurationUs: event.dur = NanosecondsOf(field.value).value_or(kEndOfTime); return;
        case kThreadDurationUs: thread_dur = NanosecondsOf(field.value).value_or(kUnknownTime); return;
        case kUnscopedId:
        case kGlobalId:
        case kLocalId:
          event.id = field.value;
          event.id_scope = field.number == kLocalId ? LegacyEvent::IdScope::kProcess : LegacyEvent::IdScope::kGlobal;
          return;
        case kIdScope: event.scope = context_.Intern(field.bytes); return;
        case kBindId: event.bind_id = field.value; return;
        case kBindToEnclosing: event.binds_to_enclosing = field.value != 0; return;
        case kFlowDirection: event.flow_direction = field.u32(); return;
        case kInstantScope: event.instant_scope = field.u32(); return;
        case kPidOverride: event.site.pid = field.i32(); return;
        case kTidOverride: event.site.tid = field.i32(); return;
        default: return;
      }
    });
    return thread_dur;
  }

  Context& context_;
  IncrementalState& state_;
  std::optional<ClockTime> time_;
  ClockTime now_{};
  uint32_t type_ = 0;
  uint32_t categories_ = 0;
  std::optional<uint64_t> uuid_;
  std::optional<uint64_t> first_extra_value_;
  uint64_t name_iid_ = 0;
  uint64_t category_iid_ = 0;
  std::string_view name_;
  std::string_view category_;
  int64_t thread_ts_ = kUnknownTime;
  bool has_arguments_ = false;
  bool is_plain_ = true;
};

}  // namespace

Fate AddTrackEvent(Context& context) { return TrackEventReader(context).Read(); }

}  // namespace assay::perfetto
