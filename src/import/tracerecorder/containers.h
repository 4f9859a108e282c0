#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/padded_text.h"
#include "import/importer.h"
#include "model/builders/trace_builder.h"

namespace assay::recorder {

// A recording, and where in the input it was found.
struct Recording {
  enum class Container : uint8_t { kSnapshot, kRing, kStream };

  Container container;
  uint64_t offset;
  PaddedText bytes;  // From its marker on. They may stop short of its end.
};

// Each enters in the ledger what became of the recording's bytes, but not their total.
void ImportSnapshot(const Recording& recording, const LoadOptions& options, TraceBuilder& builder);
void ImportRing(Recording recording, const LoadOptions& options, TraceBuilder& builder);
void ImportStream(Recording recording, const ImportJob& job, TraceBuilder& builder);

// Reports a snapshot or ring of `size` bytes that is cut short or has lost its end marker.
void CheckEnd(const Recording& recording, uint64_t size, Ledger& ledger);

// Notes that the recorder gave up events on purpose: those before the trace, or those after it.
void NoteOverwritten(Trace& trace);
void NoteStoppedWhenFull(Trace& trace);

// `counts` is by the format's own event code.
void NoteContainer(std::string_view container, int version, std::span<const uint64_t> counts, Trace& trace);

}  // namespace assay::recorder
