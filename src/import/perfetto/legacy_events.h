#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "import/perfetto/context.h"

namespace assay::perfetto {

// An event with a phase of Chrome's JSON format.
struct LegacyEvent {
  enum class IdScope : uint8_t { kNone, kGlobal, kProcess };

  char phase = 0;
  ClockTime time{};
  uint64_t origin = 0;
  Site site;
  Label label;
  std::optional<int64_t> dur;
  uint64_t id = 0;
  IdScope id_scope = IdScope::kNone;
  StringId scope;
  uint64_t bind_id = 0;
  uint32_t flow_direction = 0;
  uint32_t instant_scope = 0;
  bool binds_to_enclosing = false;
  uint8_t space = 0;  // Of its destination.
};

// Marks in this space are parts of a packet, and no records of their own.
inline constexpr uint8_t kBundledSpace = 0x80;

// Counters, steps and metadata have their values in the arguments, so those are read even without details.
inline bool NeedsArguments(char phase) { return phase == 'C' || phase == 'M' || phase == 'T' || phase == 'p'; }

// The flow of its bind id, if it has one.
void AddBoundFlow(const LegacyEvent& event, EventBatch::Slot slot, Context& context);

// `Context::arguments` holds the event's. Sets `slot` if the event is a slice, or an end of one.
Fate AddLegacyEvent(const LegacyEvent& event, Context& context, std::optional<EventBatch::Slot>& slot);

}  // namespace assay::perfetto
