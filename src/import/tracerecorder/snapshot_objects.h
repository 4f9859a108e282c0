#pragma once

#include <span>

#include "import/tracerecorder/objects.h"
#include "import/tracerecorder/snapshot_records.h"

namespace assay::recorder {

// The tables show only the moment of the dump. Works back from there to which object each handle stood for, and to
// the priority or level after each event, and declares the objects.
void RecoverObjects(const SnapshotLayout& layout, std::span<SnapshotEvent> events, Objects& objects);

}  // namespace assay::recorder
