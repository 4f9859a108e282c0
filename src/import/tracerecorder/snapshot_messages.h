#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/tracerecorder/snapshot_layout.h"

namespace assay::recorder {

// Nothing if the format, or a string among the arguments, is missing from the symbols.
std::optional<std::string> FormatSnapshotMessage(const SnapshotLayout& layout, uint32_t format,
                                                 std::string_view arguments);

// A user event from the buffer that they may have to themselves.
struct BufferedMessage {
  int64_t ticks;
  size_t at;  // Into the buffer.
  uint32_t channel;
  uint32_t format;
  std::string arguments;
};

// Oldest first. `bytes` are all between the event records and the end marker. Nothing if they make no sense.
std::optional<std::vector<BufferedMessage>> ReadMessageBuffer(const SnapshotLayout& layout, std::string_view bytes);

}  // namespace assay::recorder
