#include "event_encoder.h"

#include <array>
#include <bit>
#include <protozero/varint.hpp>

namespace assay::capture {
namespace {

// Every sequence begins by interning the category and these keys.
constexpr uint64_t kAssayCategory = 1;
enum class Key : uint8_t { kName = 1, kPipeline, kVertices, kState, kStage, kShader, kSource, kContext };
constexpr std::array<std::string_view, 8> kKeyNames = {"name",  "pipeline", "vertices", "state",
                                                       "stage", "shader",   "source",   "context"};

std::string_view StageName(uint64_t stage) {
  static constexpr std::array<std::string_view, ASSAY_STAGE_MESH + 1> kNames = {
      "vertex", "tess_control", "tess_evaluation", "geometry", "fragment", "compute", "task", "mesh"};
  return stage < kNames.size() ? kNames[stage] : "unknown";
}

void Annotate(Message& event, Key key, uint64_t value) {
  Message annotation(event, field::event::kAnnotations);
  annotation.add_uint32(field::annotation::kNameIid, static_cast<uint32_t>(key));
  annotation.add_uint64(field::annotation::kUint, value);
}

void Annotate(Message& event, Key key, std::string_view value) {
  Message annotation(event, field::event::kAnnotations);
  annotation.add_uint32(field::annotation::kNameIid, static_cast<uint32_t>(key));
  AddText(annotation, field::annotation::kString, value);
}

void AnnotateContext(Message& event, const Record& record, size_t index) {
  if (index < record.number_count) Annotate(event, Key::kContext, record.numbers()[index]);
}

}  // namespace

EventEncoder::EventEncoder(ProcessStream& stream, ThreadLog& log)
    : stream_(stream), log_(log), sequence_(stream.NewSequence()) {
  {
    Packet packet(stream_.output(), sequence_);
    {
      Message defaults = packet.StartSequence();
      Message(defaults, field::defaults::kTrackEvent)
          .add_uint64(field::event::kTrackUuid, stream_.ThreadTrack(log_.tid()));
    }
    Message interned = packet.Open(field::packet::kInternedData);
    AddInternedText(interned, field::interned::kCategories, kAssayCategory, "assay");
    for (size_t index = 0; index < kKeyNames.size(); ++index)
      AddInternedText(interned, field::interned::kAnnotationNames, index + 1, kKeyNames[index]);
  }
  DescribeThread(log_.first_name());
}

void EventEncoder::Add(const Record& record, uint64_t ns) {
  using Kind = Record::Kind;
  switch (record.kind) {
    case Kind::kZoneBegin: return AddZoneBegin(ns, record.text());
    case Kind::kZoneEnd: return AddZoneEdge(ns, field::event::kSliceEnd, 0);
    case Kind::kFrame: return AddFrame(ns);
    case Kind::kCounter: return AddCounter(record, ns);
    case Kind::kMessage: return AddMessage(record, ns);
    case Kind::kFlow: return AddFlow(record, ns, field::event::kFlowIds);
    case Kind::kFlowEnd: return AddFlow(record, ns, field::event::kTerminatingFlowIds);
    case Kind::kDraw: return AddDraw(record, ns);
    case Kind::kBindShader:
    case Kind::kUnbindShader: return AddBinding(record, ns);
    case Kind::kShaderSource: return AddShaderSource(record, ns);
    case Kind::kThreadName: return DescribeThread(record.text());
    case Kind::kSample: return;  // These come through another ring.
  }
}

void EventEncoder::DescribeThread(std::string_view name) {
  Packet packet(stream_.output(), sequence_);
  Message track = packet.Open(field::packet::kTrackDescriptor);
  track.add_uint64(field::track::kUuid, stream_.ThreadTrack(log_.tid()));
  Message thread(track, field::track::kThread);
  thread.add_int32(field::thread::kPid, stream_.pid());
  thread.add_int32(field::thread::kTid, log_.tid());
  AddText(thread, field::thread::kName, name);
}

uint64_t EventEncoder::InternName(std::string_view name) {
  if (const auto known = name_iids_.find(name); known != name_iids_.end()) return known->second;
  // A program that numbers its zones must not make this grow for ever.
  constexpr size_t kMostNames = 16384;
  if (name_iids_.size() == kMostNames) return 0;
  const uint64_t iid = name_iids_.size() + 1;
  name_iids_.emplace(name, iid);
  Packet packet(stream_.output(), sequence_);
  Message interned = packet.Open(field::packet::kInternedData);
  AddInternedText(interned, field::interned::kEventNames, iid, name);
  return iid;
}

template <class AddRest>
void EventEncoder::AddNamed(uint64_t ns, field::event::Type type, std::string_view name, AddRest add_rest) {
  const uint64_t iid = InternName(name);
  Packet packet(stream_.output(), sequence_, ns);
  Message event = packet.Open(field::packet::kTrackEvent);
  event.add_uint32(field::event::kType, type);
  iid != 0 ? event.add_uint64(field::event::kNameIid, iid) : AddText(event, field::event::kName, name);
  add_rest(event);
}

// Most packets are these, and the writer's speed decides how many zones can be kept. Their lengths always fit in a
// byte, which spares the moving of bytes that a general message needs.
void EventEncoder::AddZoneEdge(uint64_t ns, field::event::Type type, uint64_t name_iid) {
  std::array<char, 64> bytes;
  char* next = bytes.data();
  const auto add = [&](uint32_t number, uint64_t value) {
    *next++ = static_cast<char>(number << 3);
    next += protozero::add_varint_to_buffer(next, value);
  };
  const auto open = [&](uint32_t number) {
    *next = static_cast<char>(number << 3 | 2);
    return next += 2;
  };
  char* const packet = open(field::trace::kPacket);
  add(field::packet::kSequenceId, sequence_);
  add(field::packet::kTimestamp, ns);
  add(field::packet::kSequenceFlags, field::packet::kNeedsState);
  char* const event = open(field::packet::kTrackEvent);
  add(field::event::kType, type);
  if (name_iid != 0) add(field::event::kNameIid, name_iid);
  for (char* const start : {packet, event}) start[-1] = static_cast<char>(next - start);
  stream_.output().append(bytes.data(), next - bytes.data());
}

void EventEncoder::AddZoneBegin(uint64_t ns, std::string_view name) {
  if (const uint64_t iid = InternName(name); iid != 0) return AddZoneEdge(ns, field::event::kSliceBegin, iid);
  AddNamed(ns, field::event::kSliceBegin, name, [](Message&) {});
}

void EventEncoder::AddCounter(const Record& record, uint64_t ns) {
  const uint64_t track = stream_.CounterTrack(record.text());
  Packet packet(stream_.output(), sequence_, ns);
  Message event = packet.Open(field::packet::kTrackEvent);
  event.add_uint32(field::event::kType, field::event::kCounter);
  event.add_uint64(field::event::kTrackUuid, track);
  event.add_double(field::event::kDoubleCounterValue, std::bit_cast<double>(record.numbers()[0]));
}

// Android's log is the format's only one with a channel. Its times are of the wall clock.
void EventEncoder::AddMessage(const Record& record, uint64_t ns) {
  const size_t channel_size = record.numbers()[0];
  Packet packet(stream_.output(), sequence_, ns);
  Message log = packet.Open(field::packet::kAndroidLog);
  Message event(log, field::log::kEvents);
  event.add_int32(field::log_event::kPid, stream_.pid());
  event.add_int32(field::log_event::kTid, log_.tid());
  event.add_uint64(field::log_event::kTimestamp, stream_.ToRealtime(ns));
  AddText(event, field::log_event::kTag, record.text().substr(0, channel_size));
  AddText(event, field::log_event::kMessage, record.text().substr(channel_size));
}

void EventEncoder::AddFlow(const Record& record, uint64_t ns, uint32_t id_field) {
  AddNamed(ns, field::event::kInstant, record.text(),
           [&](Message& event) { event.add_fixed64(id_field, record.numbers()[0]); });
}

void EventEncoder::AddFrame(uint64_t ns) {
  AddNamed(ns, field::event::kInstant, "frame",
           [](Message& event) { event.add_uint64(field::event::kCategoryIids, kAssayCategory); });
}

void EventEncoder::AddDraw(const Record& record, uint64_t ns) {
  AddNamed(ns, field::event::kInstant, "draw", [&](Message& event) {
    event.add_uint64(field::event::kCategoryIids, kAssayCategory);
    Annotate(event, Key::kName, record.text());
    Annotate(event, Key::kPipeline, record.numbers()[0]);
    Annotate(event, Key::kVertices, record.numbers()[1]);
    Annotate(event, Key::kState, record.numbers()[2]);
    AnnotateContext(event, record, 3);
  });
}

void EventEncoder::AddBinding(const Record& record, uint64_t ns) {
  AddNamed(ns, field::event::kInstant, "bind_shader", [&](Message& event) {
    const bool has_shader = record.kind == Record::Kind::kBindShader;
    event.add_uint64(field::event::kCategoryIids, kAssayCategory);
    Annotate(event, Key::kStage, StageName(record.numbers()[0]));
    if (has_shader) Annotate(event, Key::kShader, record.numbers()[1]);
    AnnotateContext(event, record, has_shader ? 2 : 1);
  });
}

void EventEncoder::AddShaderSource(const Record& record, uint64_t ns) {
  AddNamed(ns, field::event::kInstant, "shader_source", [&](Message& event) {
    event.add_uint64(field::event::kCategoryIids, kAssayCategory);
    Annotate(event, Key::kShader, record.numbers()[0]);
    Annotate(event, Key::kSource, log_.TakeShaderSource());
  });
}

}  // namespace assay::capture
