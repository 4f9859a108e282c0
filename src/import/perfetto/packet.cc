#include "import/perfetto/packet.h"

#include <iterator>
#include <protozero/varint.hpp>
#include <utility>

namespace assay::perfetto {

proto::FieldReader::State ReadOuterFields(std::string_view bytes, Packet& packet) {
  using namespace trace_packet;
  using State = proto::FieldReader::State;
  packet.data = bytes.data();
  packet.size = static_cast<uint32_t>(bytes.size());
  proto::FieldReader reader(bytes);
  unsigned flags = 0;
  bool has_right_types = true;
  for (proto::Field field; has_right_types && reader.Next(field);) {
    const auto flag_if_set = [&](Packet::Flag flag) { flags |= field.value != 0 ? unsigned{flag} : 0U; };
    switch (field.number) {
      case kTimestamp:
        packet.timestamp = field.value;
        flags |= Packet::kHasTimestamp;
        break;
      case kSequenceId:
        packet.sequence = field.u32();
        flags |= Packet::kHasSequence;
        break;
      case kTimestampClockId: packet.clock = field.u32(); break;
      case kSequenceFlags: flags |= field.u32() & (kStateCleared | kNeedsState); break;
      case kIncrementalStateCleared: flag_if_set(Packet::kClearsState); break;
      case kPreviousPacketDropped: flag_if_set(Packet::kFollowsDrop); break;
      case kFirstPacketOnSequence: flag_if_set(Packet::kIsFirst); break;
      case kMachineId: flag_if_set(Packet::kIsForeign); break;
      case kTrustedUid:
      case kTrustedPid: break;
      case kInternedData:
      case kDefaults:
        flags |= Packet::kHasState;
        has_right_types = field.has_bytes();
        continue;
      default:
        // Every payload is a message or bytes. Newer files may have further plain fields. A bundle after another
        // payload is the next packet, which a wrong length has swallowed.
        has_right_types =
            field.has_bytes() ? packet.kind == 0 || field.number != kFtraceEvents : field.number > kMachineId;
        if (!field.has_bytes()) continue;
        if (packet.kind == field.number) flags |= Packet::kIsSplit;
        packet.passed_over += packet.kind == field.number ? 0 : packet.payload_size;
        packet.kind = field.number;
        packet.payload_start = static_cast<uint32_t>(field.bytes.data() - bytes.data());
        packet.payload_size = static_cast<uint32_t>(field.bytes.size());
        continue;
    }
    has_right_types = field.type == proto::WireType::varint;
  }
  const State state = has_right_types ? reader.state() : State::kMalformed;
  packet.flags = static_cast<uint16_t>(state == State::kGood ? flags : flags | Packet::kIsMalformed);
  return state;
}

std::string Joined(const Packet& packet) {
  std::string joined;
  std::string payload;
  proto::FieldReader reader(packet.bytes());
  for (Field field; reader.Next(field);)
    field.number == packet.kind ? payload.append(field.bytes) : joined.append(field.start, reader.position());
  protozero::write_varint(std::back_inserter(joined), uint64_t{packet.kind} << 3 | 2);
  protozero::write_varint(std::back_inserter(joined), payload.size());
  return joined + payload;
}

}  // namespace assay::perfetto
