#pragma once

#include <string_view>

#include "model/builders/trace_builder.h"

// Frames that stand for what a profile does not say.
namespace assay::profiles {

// For code that has no symbol, named as perf.data's is: "[libc.so.6]". Reports each mapping once.
FrameId UnnamedFrame(MappingId mapping, const Place& place, TraceBuilder& builder);

// For frames that are damaged or cut off, so that their callers and callees do not pass for neighbours.
FrameId MissingFrames(TraceBuilder& builder);

// Whether perf gives this path for code that was made at run time.
bool IsGeneratedCode(std::string_view path);

}  // namespace assay::profiles
