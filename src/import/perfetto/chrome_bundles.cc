#include <fmt/core.h>

#include "import/perfetto/annotations.h"
#include "import/perfetto/legacy_events.h"
#include "import/perfetto/payloads.h"

namespace assay::perfetto {
namespace {

// Chrome's metadata, and the events that it wrote before there were track events.
class ChromeBundleReader {
 public:
  explicit ChromeBundleReader(Context& context) : context_(context) {}

  Fate Read() {
    using namespace chrome_event_bundle;
    const std::string_view bundle = context_.packet->payload();
    ForEachField(bundle, [&](const proto::Field& field) {
      if (field.number == kTraceEvents || field.number == kMetadata) CheckMessage(field.bytes);
      if (field.number != kStringTable) return;
      strings_[FindField(field.bytes, chrome_string_table_entry::kIndex).value] =
          FindField(field.bytes, chrome_string_table_entry::kValue).bytes;
    });
    ForEachField(bundle, [&](const proto::Field& field) {
      const uint64_t origin = context_.OriginOf(field.start);
      switch (field.number) {
        case kTraceEvents: return ReadEvent(field.bytes, origin);
        case kMetadata: return ReadMetadata(field.bytes, origin);
        case kStringTable: return;
        case kLegacyFtraceOutput:
          return context_.sequence->yield.notes.push_back(
              {.kind = Note::Kind::kFtraceText, .origin = origin, .content = std::string(field.bytes)});
        default: return context_.SkipPart("JSON traces within chrome_events packets", field.bytes.size());
      }
    });
    return Fate::kImported;
  }

 private:
  void ReadMetadata(std::string_view entry, uint64_t origin) {
    using namespace chrome_metadata;
    FlatArguments& arguments = context_.arguments;
    arguments.Clear();
    const std::string key = fmt::format("cr-{}", FindField(entry, kName).bytes);
    ForEachField(entry, [&](const proto::Field& field) {
      if (field.number == kString || field.number == kJson) arguments.AddText(key, field.bytes);
      if (field.number == kBool || field.number == kInt) arguments.AddInteger(key, field.i64());
    });
    context_.sequence->yield.notes.push_back(
        {.kind = Note::Kind::kMetadata, .origin = origin, .content = std::string(arguments.encoded())});
  }

  void ReadArgument(std::string_view argument) {
    using namespace chrome_trace_event::arg;
    FlatArguments& sink = context_.arguments;
    const proto::Field index = FindField(argument, kNameIndex);
    const std::string key =
        fmt::format("debug.{}", index.number != 0 ? strings_[index.value] : FindField(argument, kName).bytes);
    ForEachField(argument, [&](const proto::Field& field) {
      if (field.number == kBool) sink.AddBool(key, field.value != 0);
      if (field.number == kUint || field.number == kPointer) sink.AddNumber(key, Number::OfUnsigned(field.value));
      if (field.number == kInt) sink.AddInteger(key, field.i64());
      if (field.number == kDouble) sink.AddNumber(key, {Number::Kind::kReal, field.value});
      if (field.number == kString) sink.AddText(key, field.bytes);
      if (field.number == kJson) AddJsonText(key, field.bytes, context_);
      if (field.number == kTracedValue) AddNestedValue(key, field.bytes, context_);
    });
  }

  static void ApplyFlags(uint32_t flags, LegacyEvent& event) {
    using namespace chrome_trace_event;
    if ((flags & (kHasId | kHasGlobalId)) != 0) event.id_scope = LegacyEvent::IdScope::kGlobal;
    if ((flags & kHasLocalId) != 0) event.id_scope = LegacyEvent::IdScope::kProcess;
    event.binds_to_enclosing = (flags & kBindToEnclosing) != 0;
    event.flow_direction = (flags & (kFlowIn | kFlowOut)) / kFlowIn;
    if (event.phase != 'R') event.instant_scope = 1 + (flags & kScopeBits) / 8;
  }

  void ReadEvent(std::string_view message, uint64_t origin) {
    using namespace chrome_trace_event;
    LegacyEvent event = {
        .time = {kUnknownTime, kLegacyClock}, .origin = origin, .site = {.pid = 0, .tid = 0}, .space = kBundledSpace};
    int64_t thread_ts = kUnknownTime;
    int64_t thread_dur = kUnknownTime;
    std::optional<uint32_t> flags;
    context_.arguments.Clear();
    ForEachField(message, [&](const proto::Field& field) {
      const int64_t ns = NanosecondsOf(field.value).value_or(kUnknownTime);
      switch (field.number) {
        case kName: event.label.name = context_.Intern(field.bytes); return;
        case kNameIndex: event.label.name = context_.Intern(strings_[field.value]); return;
        case kCategory: event.label.category = context_.Intern(field.bytes); return;
        case kCategoryIndex: event.label.category = context_.Intern(strings_[field.value]); return;
        case kTimestamp: event.time.ns = ns; return;
        case kDuration: event.dur = field.i64() == -1 ? std::nullopt : std::optional(ns); return;
        case kThreadTimestamp: thread_ts = ns; return;
        case kThreadDuration: thread_dur = ns; return;
        case kPhase: event.phase = static_cast<char>(field.value); return;
        case kProcessId: event.site.pid = field.i32(); return;
        case kThreadId: event.site.tid = field.i32(); return;
        case kScope: event.scope = context_.Intern(field.bytes); return;
        case kId:
          event.id = field.value;
          event.id_scope = LegacyEvent::IdScope::kGlobal;
          return;
        case kBindId: event.bind_id = field.value; return;
        case kFlags: flags = field.u32(); return;
        case kArgs: try { return ReadArgument(field.bytes);
          } catch (const proto::Malformed&) {
            context_.Reject(Code::kMalformed, "an argument of a Chrome event is no message");
            return;
          }
        default: return;
      }
    });
    if (flags) ApplyFlags(*flags, event);
    std::optional<EventBatch::Slot> slot;
    const Fate fate = event.time.ns == kUnknownTime && event.phase != 'M'
                          ? context_.Reject(Code::kBadTimestamp, "a Chrome event has no time")
                          : AddLegacyEvent(event, context_, slot);
    if (fate == Fate::kSkipped)
      context_.SkipPart("events of other phases within chrome_events packets", message.size());
    if (slot && context_.wants_details()) context_.AddDetail(origin, thread_ts, thread_dur);
  }

  Context& context_;
  absl::flat_hash_map<uint64_t, std::string_view> strings_;
};

}  // namespace

Fate AddChromeEvents(Context& context) { return ChromeBundleReader(context).Read(); }

}  // namespace assay::perfetto
