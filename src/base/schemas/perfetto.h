#pragma once

#include <cstdint>

// Field numbers and values of Perfetto's trace protos, as far as Assay reads or writes them. Each namespace is the
// message of that name under protos/perfetto in github.com/google/perfetto.
namespace assay::perfetto {

inline constexpr uint32_t kTracePacketField = 1;  // Of the message Trace.

// clang-format off
namespace trace_packet {
enum Field : uint32_t {
  kFtraceEvents = 1, kProcessTree = 2, kTrustedUid = 3, kChromeEvents = 5, kClockSnapshot = 6, kTimestamp = 8,
  kSequenceId = 10, kTrackEvent = 11, kInternedData = 12, kSequenceFlags = 13, kFtraceStats = 34, kTraceStats = 35,
  kSynchronizationMarker = 36, kAndroidLog = 39, kIncrementalStateCleared = 41, kPreviousPacketDropped = 42,
  kProcessDescriptor = 43, kThreadDescriptor = 44, kSystemInfo = 45, kCompressedPackets = 50,
  kStreamingProfilePacket = 54, kTimestampClockId = 58, kDefaults = 59, kTrackDescriptor = 60, kModuleSymbols = 61,
  kPerfSample = 66, kTrustedPid = 79, kFirstPacketOnSequence = 87, kMachineId = 98, kZstdCompressedPackets = 133,
};
enum SequenceFlags : uint32_t { kStateCleared = 1, kNeedsState = 2 };
}  // namespace trace_packet

namespace trace_packet_defaults {
enum Field : uint32_t { kTrackEvent = 11, kPerfSample = 12, kTimestampClockId = 58 };
}

// TrackEventDefaults has kTrackUuid and the two lists of extra counter tracks, under the same numbers.
namespace track_event {
enum Field : uint32_t {
  kTimestampDeltaUs = 1, kThreadTimeDeltaUs = 2, kCategoryIids = 3, kDebugAnnotations = 4, kTaskExecution = 5,
  kLegacyEvent = 6, kType = 9, kNameIid = 10, kTrackUuid = 11, kExtraCounterValues = 12, kTimestampAbsoluteUs = 16,
  kThreadTimeAbsoluteUs = 17, kLogMessage = 21, kCategories = 22, kName = 23, kCounterValue = 30,
  kExtraCounterTrackUuids = 31, kSourceLocation = 33, kSourceLocationIid = 34, kFlowIdsOld = 36,
  kTerminatingFlowIdsOld = 42, kDoubleCounterValue = 44, kExtraDoubleCounterTrackUuids = 45,
  kExtraDoubleCounterValues = 46, kFlowIds = 47, kTerminatingFlowIds = 48,
};
enum Type : uint32_t { kUnspecified = 0, kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4 };
}  // namespace track_event

// TrackEvent.LegacyEvent.
namespace legacy_event {
enum Field : uint32_t {
  kNameIid = 1, kPhase = 2, kDurationUs = 3, kThreadDurationUs = 4, kUnscopedId = 6, kIdScope = 7, kBindId = 8,
  kLocalId = 10, kGlobalId = 11, kBindToEnclosing = 12, kFlowDirection = 13, kInstantScope = 14, kPidOverride = 18,
  kTidOverride = 19,
};
enum FlowDirection : uint32_t { kFlowIn = 1, kFlowOut = 2 };  // Bits.
enum InstantScope : uint32_t { kGlobalScope = 1, kProcessScope = 2, kThreadScope = 3 };
}  // namespace legacy_event

namespace track_descriptor {
enum Field : uint32_t {
  kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParentUuid = 5, kChromeProcess = 6, kChromeThread = 7, kCounter = 8,
  kDisallowMergingWithSystemTracks = 9, kStaticName = 10, kAtraceName = 13,
};
}

namespace process_descriptor {
enum Field : uint32_t {
  kPid = 1, kCmdline = 2, kLegacySortIndex = 3, kChromeProcessType = 4, kProcessName = 6, kStartTimestampNs = 7,
  kProcessLabels = 8,
};
}

namespace thread_descriptor {
enum Field : uint32_t {
  kPid = 1, kTid = 2, kLegacySortIndex = 3, kThreadName = 5, kReferenceTimestampUs = 6, kReferenceThreadTimeUs = 7,
};
}

namespace chrome_thread_descriptor { enum Field : uint32_t { kIsSandboxedTid = 3 }; }

namespace counter_descriptor {
enum Field : uint32_t { kType = 1, kUnit = 3, kUnitMultiplier = 4, kIsIncremental = 5, kUnitName = 6 };
enum Type : uint32_t { kThreadTime = 1, kThreadInstructionCount = 2 };
enum Unit : uint32_t { kNanoseconds = 1, kCount = 2, kBytes = 3 };
}  // namespace counter_descriptor

namespace debug_annotation {
enum Field : uint32_t {
  kNameIid = 1, kBool = 2, kUint = 3, kInt = 4, kDouble = 5, kString = 6, kPointer = 7, kNestedValue = 8,
  kLegacyJson = 9, kName = 10, kDictEntries = 11, kArrayValues = 12, kProtoValue = 14, kStringIid = 17,
};
}

// DebugAnnotation.NestedValue, and ChromeTracedValue.
namespace nested_value {
enum Field : uint32_t { kDictKeys = 2, kDictValues = 3, kArrayValues = 4, kInt = 5, kDouble = 6, kBool = 7, kString = 8 };
}

namespace interned_data {
enum Field : uint32_t {
  kEventCategories = 1, kEventNames = 2, kDebugAnnotationNames = 3, kSourceLocations = 4, kFunctionNames = 5,
  kFrames = 6, kCallstacks = 7, kBuildIds = 16, kMappingPaths = 17, kMappings = 19, kLogMessageBody = 20,
  kDebugAnnotationStringValues = 29,
};
}

// InternedString, and every other entry that is only an id and a text. All interned entries have their id in field 1.
namespace interned_string {
enum Field : uint32_t { kIid = 1, kText = 2 };
}

namespace source_location { enum Field : uint32_t { kFileName = 2, kFunctionName = 3, kLineNumber = 4 }; }
namespace task_execution { enum Field : uint32_t { kPostedFromIid = 1 }; }
namespace log_message { enum Field : uint32_t { kBodyIid = 2 }; }
namespace mapping { enum Field : uint32_t { kIid = 1, kBuildId = 2, kPathStringIds = 7 }; }
namespace frame { enum Field : uint32_t { kIid = 1, kFunctionNameId = 2, kMappingId = 3, kRelPc = 4, kLineNumber = 6 }; }
namespace callstack { enum Field : uint32_t { kIid = 1, kFrameIds = 2 }; }  // From the root.
namespace streaming_profile_packet { enum Field : uint32_t { kCallstackIid = 1, kTimestampDeltaUs = 2 }; }
namespace module_symbols { enum Field : uint32_t { kPath = 1, kBuildId = 2, kAddressSymbols = 3 }; }
namespace address_symbols { enum Field : uint32_t { kAddress = 1, kLines = 2 }; }
namespace line { enum Field : uint32_t { kFunctionName = 1, kLineNumber = 3 }; }

namespace perf_sample {
enum Field : uint32_t {
  kCpu = 1, kPid = 2, kTid = 3, kCallstackIid = 4, kTimebaseCount = 6, kUnwindError = 16, kKernelRecordsLost = 17,
  kSkippedReason = 18, kProducerEvent = 19,
};
enum SkipReason : uint32_t { kNotInScope = 4 };
}  // namespace perf_sample

namespace perf_sample_defaults { enum Field : uint32_t { kTimebase = 1 }; }

// PerfEvents.Timebase.
namespace timebase {
enum Field : uint32_t { kPeriod = 1, kFrequency = 2, kTracepoint = 3, kCounter = 4, kName = 10 };
}

namespace clock_snapshot { enum Field : uint32_t { kClocks = 1, kPrimaryTraceClock = 2 }; }

// ClockSnapshot.Clock.
namespace clock {
enum Field : uint32_t { kId = 1, kTimestamp = 2, kIsIncremental = 3, kUnitMultiplierNs = 4 };
enum Id : uint32_t {
  kRealtime = 1, kMonotonic = 3, kMonotonicRaw = 5, kBoottime = 6, kTraceFile = 11,
  kFirstOfSequence = 64, kLastOfSequence = 127,
  kUnshifted = 0xa55a7000,  // Assay's own: the source's time, in a trace that was moved to have no negative times.
};
}  // namespace clock

namespace process_tree {
enum Field : uint32_t { kProcesses = 1, kThreads = 2 };
namespace process { enum Field : uint32_t { kPid = 1, kCmdline = 3 }; }
namespace thread { enum Field : uint32_t { kTid = 1, kName = 2, kTgid = 3 }; }
}  // namespace process_tree

namespace ftrace_event_bundle {
enum Field : uint32_t {
  kCpu = 1, kEvent = 2, kLostEvents = 3, kCompactSched = 4, kFtraceClock = 5, kFtraceTimestamp = 6, kBootTimestamp = 7,
  kError = 8, kLastReadEventTimestamp = 9, kPreviousBundleEndTimestamp = 10,
};
}

// FtraceEventBundle.CompactSched. Times are differences from the one before.
namespace compact_sched {
enum Field : uint32_t {
  kSwitchTimestamp = 1, kSwitchPrevState = 2, kSwitchNextPid = 3, kSwitchNextPrio = 4, kInternTable = 5,
  kSwitchNextCommIndex = 6, kWakingTimestamp = 7, kWakingPid = 8, kWakingTargetCpu = 9, kWakingPrio = 10,
  kWakingCommIndex = 11, kWakingCommonFlags = 12,
};
}

namespace ftrace_event {
enum Field : uint32_t {
  kTimestamp = 1, kPid = 2, kPrint = 3, kSchedSwitch = 4, kCommonFlags = 5, kCpuFrequency = 11, kCpuIdle = 13,
  kSchedWakeup = 17, kSchedWaking = 20, kSchedWakeupNew = 114, kTaskNewtask = 235, kTaskRename = 236,
  kSchedProcessExit = 238, kSchedProcessFork = 239, kSchedProcessFree = 240, kGeneric = 327,
};
}

namespace sched_switch {
enum Field : uint32_t {
  kPrevComm = 1, kPrevPid = 2, kPrevPrio = 3, kPrevState = 4, kNextComm = 5, kNextPid = 6, kNextPrio = 7,
};
}

// Likewise sched_wakeup and sched_wakeup_new.
namespace sched_waking { enum Field : uint32_t { kComm = 1, kPid = 2, kPrio = 3, kTargetCpu = 5 }; }

namespace ftrace_stats {
enum Field : uint32_t {
  kPhase = 1, kCpuStats = 2, kAtraceErrors = 5, kUnknownEvents = 6, kFailedEvents = 7, kParseErrors = 9,
};
enum Phase : uint32_t { kStartOfTrace = 1, kEndOfTrace = 2 };
namespace cpu { enum Field : uint32_t { kCpu = 1, kOverrun = 3, kCommitOverrun = 4, kDroppedEvents = 8 }; }
}  // namespace ftrace_stats

namespace trace_stats {
enum Field : uint32_t {
  kBufferStats = 1, kChunksDiscarded = 8, kPatchesDiscarded = 9, kInvalidPackets = 10, kFinalFlushOutcome = 15,
};
enum FlushOutcome : uint32_t { kFlushFailed = 2 };
namespace buffer {
enum Field : uint32_t {
  kChunksOverwritten = 3, kPatchesFailed = 6, kAbiViolations = 9, kBytesOverwritten = 13, kChunksDiscarded = 18,
  kWriterPacketLoss = 19,
};
}
}  // namespace trace_stats

namespace chrome_event_bundle {
enum Field : uint32_t { kTraceEvents = 1, kMetadata = 2, kStringTable = 3, kLegacyFtraceOutput = 4, kLegacyJsonTrace = 5 };
}

namespace chrome_trace_event {
enum Field : uint32_t {
  kName = 1, kTimestamp = 2, kPhase = 3, kThreadId = 4, kDuration = 5, kThreadDuration = 6, kScope = 7, kId = 8,
  kFlags = 9, kCategory = 10, kProcessId = 11, kThreadTimestamp = 12, kBindId = 13, kArgs = 14, kNameIndex = 15,
  kCategoryIndex = 16,
};
// From Chromium's trace_event_common.h.
enum Flags : uint32_t {
  kHasId = 1 << 1, kScopeBits = 3 << 3, kBindToEnclosing = 1 << 7, kFlowIn = 1 << 8, kFlowOut = 1 << 9,
  kHasLocalId = 1 << 12, kHasGlobalId = 1 << 13,
};
namespace arg {
enum Field : uint32_t {
  kName = 1, kBool = 2, kUint = 3, kInt = 4, kDouble = 5, kString = 6, kPointer = 7, kJson = 8, kNameIndex = 9,
  kTracedValue = 10,
};
}
}  // namespace chrome_trace_event

namespace chrome_string_table_entry { enum Field : uint32_t { kValue = 1, kIndex = 2 }; }
namespace chrome_metadata { enum Field : uint32_t { kName = 1, kString = 2, kBool = 3, kInt = 4, kJson = 5 }; }

namespace system_info {
enum Field : uint32_t { kUtsname = 1, kAndroidBuildFingerprint = 2, kTracingServiceVersion = 4 };
namespace utsname { enum Field : uint32_t { kSysname = 1, kVersion = 2, kRelease = 3, kMachine = 4 }; }
}  // namespace system_info

namespace android_log {
enum Field : uint32_t { kEvents = 1, kStats = 2 };
namespace event { enum Field : uint32_t { kPid = 2, kTid = 3, kTimestamp = 5, kTag = 6, kMessage = 8, kArgs = 9 }; }
}  // namespace android_log
// clang-format on

}  // namespace assay::perfetto
