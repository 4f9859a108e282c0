#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/schemas/perfetto.h"
#include "import/proto/fields.h"

namespace assay::perfetto {

using proto::Field;
using proto::FindField;
using proto::ForEachField;
using proto::ForEachNumber;

// The outer fields of a TracePacket.
struct Packet {
  enum Flag : uint16_t {
    kClearsState = trace_packet::kStateCleared,
    kNeedsState = trace_packet::kNeedsState,
    kFollowsDrop = 4,
    kIsFirst = 8,
    kHasTimestamp = 16,
    kHasState = 32,  // Interned data or defaults.
    kHasSequence = 64,
    kIsForeign = 128,  // From another machine than the one that made the trace.
    kIsMalformed = 256,
    kIsSplit = 512,  // The payload comes in parts, which protobuf means to be joined.
  };

  bool Is(Flag flag) const { return (flags & flag) != 0; }
  std::string_view bytes() const { return {data, size}; }
  std::string_view payload() const { return {data + payload_start, payload_size}; }
  // Of something within the packet, as `place` is of the packet.
  uint32_t PlaceOf(const char* part) const { return place + header_size + static_cast<uint32_t>(part - data); }

  const char* data = nullptr;
  uint64_t timestamp = 0;
  uint32_t size = 0;
  uint32_t framed_size = 0;
  uint32_t place = 0;  // From the start of its window, with compressed packets counted as what they hold.
  uint32_t payload_start = 0;
  uint32_t payload_size = 0;
  uint32_t passed_over = 0;  // The size of payloads that a later one of another kind replaces.
  uint32_t kind = 0;         // The field that holds the payload, or 0.
  uint32_t sequence = 0;
  uint32_t clock = 0;
  uint16_t flags = 0;
  uint8_t header_size = 0;
};

// Gives how the fields end. Sets kIsMalformed unless they are whole and of the right types.
proto::FieldReader::State ReadOuterFields(std::string_view bytes, Packet& packet);

// The packet with the parts of its payload joined.
std::string Joined(const Packet& packet);

}  // namespace assay::perfetto
