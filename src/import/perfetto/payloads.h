#pragma once

#include <cstdint>
#include <optional>

#include "import/perfetto/context.h"

// Each reads the payload of the context's packet. If one throws proto::Malformed, it has added nothing.
namespace assay::perfetto {

Fate AddTrackEvent(Context& context);
Fate AddChromeEvents(Context& context);
Fate AddFtraceBundle(Context& context);
Fate AddPerfSample(Context& context);
Fate AddStreamingProfile(Context& context);
Fate AddAndroidLog(Context& context);

std::string BuildIdText(std::string_view id);

// Throws proto::Malformed unless the fields of `message` are whole. It does not look into them.
inline void CheckMessage(std::string_view message) {
  ForEachField(message, [](const Field& /*field*/) {});
}

// Nothing if it does not fit.
inline std::optional<int64_t> NanosecondsOf(uint64_t microseconds) {
  int64_t ns = 0;
  return __builtin_mul_overflow(static_cast<int64_t>(microseconds), 1000, &ns) ? std::nullopt : std::optional(ns);
}

}  // namespace assay::perfetto
