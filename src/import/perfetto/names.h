#pragma once

#include <cstdint>
#include <string>

// Both give "field_123" for a number that they do not know.
namespace assay::perfetto {

// Of a field of TracePacket.
std::string PayloadName(uint32_t field);
// Of a field of FtraceEvent.
std::string FtraceEventName(uint32_t field);

}  // namespace assay::perfetto
