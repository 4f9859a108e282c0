#pragma once

#include <cstdint>

// Field numbers of proto/profile.proto in github.com/google/pprof. Text is an index into the string table.
namespace assay::pprof {

// clang-format off
namespace profile {
enum Field : uint32_t {
  kSampleType = 1, kSample = 2, kMapping = 3, kLocation = 4, kFunction = 5, kStringTable = 6, kDropFrames = 7,
  kKeepFrames = 8, kTimeNanos = 9, kDurationNanos = 10, kPeriodType = 11, kPeriod = 12, kComment = 13,
  kDefaultSampleType = 14, kDocUrl = 15,
};
}

namespace value_type { enum Field : uint32_t { kType = 1, kUnit = 2 }; }
namespace sample { enum Field : uint32_t { kLocationId = 1, kValue = 2, kLabel = 3 }; }  // From the leaf.
namespace label { enum Field : uint32_t { kKey = 1, kStr = 2, kNum = 3, kNumUnit = 4 }; }
namespace mapping {
enum Field : uint32_t { kId = 1, kMemoryStart = 2, kMemoryLimit = 3, kFileOffset = 4, kFilename = 5, kBuildId = 6, kHasFunctions = 7 };
}
namespace location { enum Field : uint32_t { kId = 1, kMappingId = 2, kAddress = 3, kLine = 4 }; }  // From the innermost line.
namespace line { enum Field : uint32_t { kFunctionId = 1, kLine = 2 }; }
namespace function { enum Field : uint32_t { kId = 1, kName = 2, kSystemName = 3, kFilename = 4, kStartLine = 5 }; }
// clang-format on

}  // namespace assay::pprof
