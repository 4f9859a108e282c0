#include "model/kernel.h"

#include <array>

namespace assay {

std::string_view KindName(ObjectKind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"object", "task", "interrupt", "queue", "semaphore", "mutex", "timer", "event group", "stream buffer",
       "message buffer", "heap", "slab", "condition", "counter", "state machine", "state", "interval"});
  static_assert(kNames.size() == static_cast<size_t>(ObjectKind::kInterval) + 1);
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view OutcomeName(Outcome outcome) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"done", "failed", "blocks", "blocks again", "begins", "returns"});
  return kNames.at(static_cast<size_t>(outcome));
}

}  // namespace assay
