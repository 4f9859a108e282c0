#include "import/tracerecorder/containers.h"

#include <fmt/core.h>

#include "base/units.h"
#include "import/tracerecorder/markers.h"

namespace assay::recorder {
namespace {

void NoteDiscarded(Loss loss, Ledger& ledger) {
  loss.code = Code::kProducerDiscarded;
  ledger.findings.Add(loss.code, {.ts = loss.from ? loss.from : loss.until}, [&] { return loss.reason; });
  ledger.losses.push_back(std::move(loss));
}

}  // namespace

void CheckEnd(const Recording& recording, uint64_t size, Ledger& ledger) {
  const std::string_view bytes = recording.bytes.view();
  if (bytes.size() < size) {
    ledger.findings.Add(Code::kTruncated, {recording.offset + bytes.size()}, [&] {
      return fmt::format("the dump holds {} of the recorder's {} bytes", FormatCount(bytes.size()), FormatCount(size));
    });
  } else if (!bytes.ends_with(kEndMarker)) {
    ledger.findings.Add(Code::kUnfinishedRecording, {recording.offset + size - kEndMarker.size()},
                        [] { return "its end marker is missing, so other data may have overwritten a part of it"; });
  }
}

void NoteOverwritten(Trace& trace) {
  if (trace.bounds.empty()) return;
  NoteDiscarded({.until = trace.bounds.start, .reason = "the ring wrapped, so that earlier events are overwritten"},
                trace.ledger);
}

void NoteStoppedWhenFull(Trace& trace) {
  if (trace.bounds.empty()) return;
  NoteDiscarded({.from = trace.bounds.end,
                 .reason = "recording stopped when the buffer was full, and its table of objects is from later"},
                trace.ledger);
}

void NoteContainer(std::string_view container, int version, std::span<const uint64_t> counts, Trace& trace) {
  trace.source.producer += fmt::format(" ({})", container);
  trace.metadata.push_back({.name = "container", .text = std::string(container)});
  trace.metadata.push_back({.name = "container_version", .integer = version});
  for (size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] > 0)
      trace.metadata.push_back({.name = fmt::format("events.0x{:02X}", code), .integer = counts[code]});
  }
}

}  // namespace assay::recorder
