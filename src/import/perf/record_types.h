#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay::perf {

// Below 64 the kernel writes them, from 64 perf, and from 32769 simpleperf. Only those that are read have a name here.
enum class RecordType : uint32_t {
  kMmap = 1,
  kLost = 2,
  kComm = 3,
  kExit = 4,
  kThrottle = 5,
  kUnthrottle = 6,
  kFork = 7,
  kSample = 9,
  kMmap2 = 10,
  kAux = 11,
  kItraceStart = 12,
  kLostSamples = 13,
  kSwitch = 14,
  kSwitchCpuWide = 15,
  kKsymbol = 17,
  kAuxOutputHwId = 21,
  kAttr = 64,
  kTracingData = 66,
  kBuildId = 67,
  kFinishedRound = 68,
  kAuxtraceInfo = 70,
  kAuxtrace = 71,
  kEventUpdate = 78,
  kTimeConv = 79,
  kFeature = 80,
  kCompressed = 81,
  kFinishedInit = 82,
  kCompressed2 = 83,
  kSimpleperfKallsyms = 32769,
  kSimpleperfSplit = 32772,
  kSimpleperfSplitEnd = 32773,
  kSimpleperfEventIds = 32774,
  kSimpleperfTracingData = 32777,
};

struct RecordTypeInfo {
  std::string_view name;  // As perf prints it.
  // The sizes that real records have, header included. They tell records from other bytes.
  uint32_t least = 8;
  uint32_t most = UINT16_MAX;
};

// Null for an unknown type.
const RecordTypeInfo* FindRecordType(RecordType type);
std::string RecordTypeName(RecordType type);

inline bool IsKernelRecord(RecordType type) { return type < RecordType::kAttr; }
inline bool IsSimpleperfRecord(RecordType type) { return type >= RecordType::kSimpleperfKallsyms; }

}  // namespace assay::perf
