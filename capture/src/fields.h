#pragma once

#include <cstdint>

// The numbers that Perfetto's .proto files give to what is written here, by message.
namespace assay::capture::field {

namespace trace {
enum : uint32_t { kPacket = 1 };
}
namespace packet {
enum : uint32_t {
  kClockSnapshot = 6,
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kAndroidLog = 39,
  kPreviousPacketDropped = 42,
  kTimestampClockId = 58,
  kDefaults = 59,
  kTrackDescriptor = 60,
  kPerfSample = 66,
  kFirstOnSequence = 87,
};
enum Flag : uint32_t { kStateCleared = 1, kNeedsState = 2 };
}  // namespace packet
namespace defaults {
enum : uint32_t { kTrackEvent = 11, kPerfSample = 12, kTimestampClockId = 58 };
}
namespace snapshot {
enum : uint32_t { kClocks = 1, kPrimaryTraceClock = 2 };
}
namespace clock {
enum : uint32_t { kId = 1, kTimestamp = 2 };
enum Builtin : uint32_t { kRealtime = 1, kMonotonic = 3, kMonotonicRaw = 5, kBoottime = 6 };
}  // namespace clock
namespace track {
enum : uint32_t { kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParentUuid = 5, kCounter = 8 };
}
namespace process {
enum : uint32_t { kPid = 1, kName = 6 };
}
namespace thread {
enum : uint32_t { kPid = 1, kTid = 2, kName = 5 };
}
namespace event {
enum : uint32_t {
  kCategoryIids = 3,
  kAnnotations = 4,
  kType = 9,
  kNameIid = 10,
  kTrackUuid = 11,
  kName = 23,
  kDoubleCounterValue = 44,
  kFlowIds = 47,
  kTerminatingFlowIds = 48,
};
enum Type : uint32_t { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4 };
}  // namespace event
namespace annotation {
enum : uint32_t { kNameIid = 1, kUint = 3, kString = 6 };
}
namespace interned {
enum : uint32_t {
  kCategories = 1,
  kEventNames = 2,
  kAnnotationNames = 3,
  kFunctionNames = 5,
  kFrames = 6,
  kCallstacks = 7,
  kBuildIds = 16,
  kMappingPaths = 17,
  kMappings = 19,
};
}
// Of every interned message, and of those that are a string.
namespace entry {
enum : uint32_t { kIid = 1, kText = 2 };
}
namespace mapping {
enum : uint32_t { kBuildId = 2, kPathStringIds = 7 };
}
namespace frame {
enum : uint32_t { kFunctionNameId = 2, kMappingId = 3, kRelPc = 4 };
}
namespace callstack {
enum : uint32_t { kFrameIds = 2 };
}
namespace sample {
enum : uint32_t { kPid = 2, kTid = 3, kCallstackIid = 4, kRecordsLost = 17 };
}
namespace sample_defaults {
enum : uint32_t { kTimebase = 1 };
}
namespace timebase {
enum : uint32_t { kFrequency = 2, kName = 10 };
}
namespace log {
enum : uint32_t { kEvents = 1 };
}
namespace log_event {
enum : uint32_t { kPid = 2, kTid = 3, kTimestamp = 5, kTag = 6, kMessage = 8 };
}

}  // namespace assay::capture::field
