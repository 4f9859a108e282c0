#include "import/perfetto/decoding.h"

#include <fmt/core.h>

#include "import/perfetto/names.h"
#include "import/perfetto/payloads.h"

namespace assay::perfetto {
namespace {

void UpdateState(Context& context) {
  Sequence& sequence = *context.sequence;
  const Packet& packet = *context.packet;
  // The service sets this flag on the first packet of every sequence, as it cannot know what came before.
  if (packet.Is(Packet::kFollowsDrop) && sequence.is_started && !packet.Is(Packet::kIsFirst)) {
    sequence.yield.losses.push_back({context.origin(),
                                     sequence.latest_time,
                                     std::nullopt,
                                     {.reason = "packets were dropped on their way to the trace"},
                                     sequence.state.thread});
    sequence.has_gap = true;
  }
  if (!std::exchange(sequence.is_started, true)) sequence.starts_late = !packet.Is(Packet::kIsFirst);
  if (packet.Is(Packet::kClearsState)) {
    const Site thread = sequence.state.thread;  // A writer stays on its thread.
    sequence.state = {};
    sequence.state.thread = thread;
    sequence.has_state = true;
    sequence.has_gap = false;
  }
  if (!packet.Is(Packet::kHasState)) return;
  ForEachField(packet.bytes(), [&](const Field& field) {
    if (field.number == trace_packet::kInternedData) sequence.state.AddInterned(field.bytes);
    if (field.number == trace_packet::kDefaults) sequence.state.SetDefaults(field.bytes);
  });
}

Fate DecodeGlobal(Context& context) {
  const Packet& packet = *context.packet;
  if (packet.kind == trace_packet::kThreadDescriptor) context.sequence->state.SetThread(packet.payload());
  if (packet.kind == trace_packet::kTrackDescriptor) {
    if (const Field thread = FindField(packet.payload(), track_descriptor::kThread); thread.number != 0)
      context.sequence->state.SetThread(thread.bytes);
  }
  return Fate::kImported;
}

Fate DecodePayload(Context& context) {
  using namespace trace_packet;
  const uint32_t kind = context.packet->kind;
  if (kind == kTrackEvent) [[likely]]
    return AddTrackEvent(context);
  switch (kind) {
    case kFtraceEvents: return AddFtraceBundle(context);
    case kChromeEvents: return AddChromeEvents(context);
    case kPerfSample: return AddPerfSample(context);
    case kStreamingProfilePacket: return AddStreamingProfile(context);
    case kAndroidLog: return AddAndroidLog(context);
    case kSynchronizationMarker:
    case 0: return Fate::kImported;
    default: return context.Skip(PayloadName(kind) + " packets");
  }
}

Fate DecodePacket(Context& context) {
  Sequence& sequence = *context.sequence;
  const Packet& packet = *context.packet;
  if (packet.Is(Packet::kIsForeign)) return context.Skip("packets from other machines");
  constexpr unsigned kChangesState = Packet::kClearsState | Packet::kFollowsDrop | Packet::kHasState;
  if ((packet.flags & kChangesState) != 0 || !sequence.is_started) UpdateState(context);
  if (packet.Is(Packet::kIsMalformed)) throw protozero::end_of_buffer_exception();
  if (packet.passed_over > 0) context.SkipPart("further payloads of packets that should have one", packet.passed_over);
  if (packet.kind == trace_packet::kClockSnapshot) {
    sequence.AddSnapshot(packet.payload());
    return Fate::kImported;
  }

  const bool is_global = packet.kind != trace_packet::kTrackEvent && IsGlobal(packet.kind);
  const bool lacks_state = packet.Is(Packet::kNeedsState) && (!sequence.has_state || sequence.has_gap);
  if (lacks_state && !is_global) return context.Reject(Code::kLostState, "a packet needs state that was lost");
  context.time = packet.Is(Packet::kHasTimestamp) ? sequence.TimeOf(packet, context.origin()) : std::nullopt;
  if (is_global) return DecodeGlobal(context);
  if (packet.Is(Packet::kHasTimestamp) && !context.time)
    return context.Reject(Code::kLostState, "a packet's clock has no snapshot");
  const Fate fate = DecodePayload(context);
  if (context.time && fate != Fate::kSkipped && packet.kind != 0) context.NoteTime(*context.time);
  return fate;
}

}  // namespace

Harvest DecodeShare(const Window& window, const Window::Share& share, Sequence& sequence, Context& context) {
  context.window_offset = window.offset;
  context.sequence = &sequence;
  context.batch.Start(window.offset);
  for (const uint32_t index : share.packets) {
    context.packet = &window.packets[index];
    try {
      context.Settle(DecodePacket(context));
    } catch (const proto::Malformed&) {
      context.Settle(context.Reject(Code::kMalformed,
                                    fmt::format("a {} packet is no whole message", PayloadName(context.packet->kind))));
    }
  }
  return context.Seal();
}

}  // namespace assay::perfetto
