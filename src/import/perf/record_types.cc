#include "import/perf/record_types.h"

#include <fmt/core.h>

#include <array>

namespace assay::perf {
namespace {

constexpr uint32_t kTrailer = 48;  // The longest.
constexpr uint32_t kPath = 4096 + 64;

constexpr auto kKernelTypes = std::to_array<RecordTypeInfo>({
    {"MMAP", 40, 40 + kPath + kTrailer},
    {"LOST", 24, 24 + kTrailer},
    {"COMM", 16, 16 + kPath + kTrailer},
    {"EXIT", 24, 32 + kTrailer},
    {"THROTTLE", 32, 32 + kTrailer},
    {"UNTHROTTLE", 32, 32 + kTrailer},
    {"FORK", 24, 32 + kTrailer},
    {"READ", 24},
    {"SAMPLE"},
    {"MMAP2", 72, 72 + kPath + kTrailer},
    {"AUX", 32, 32 + kTrailer},
    {"ITRACE_START", 16, 16 + kTrailer},
    {"LOST_SAMPLES", 16, 16 + kTrailer},
    {"SWITCH", 8, 8 + kTrailer},
    {"SWITCH_CPU_WIDE", 16, 16 + kTrailer},
    {"NAMESPACES", 24},
    {"KSYMBOL", 24},
    {"BPF_EVENT", 24, 24 + kTrailer},
    {"CGROUP", 16},
    {"TEXT_POKE", 24},
    {"AUX_OUTPUT_HW_ID", 16, 16 + kTrailer},
    {"CALLCHAIN_DEFERRED", 24},
});

constexpr auto kRecorderTypes = std::to_array<RecordTypeInfo>({
    {"ATTR", 72},
    {"EVENT_TYPE", 16, 80},
    {"TRACING_DATA", 12, 16},
    {"BUILD_ID", 36},
    {"FINISHED_ROUND", 8, 8},
    {"ID_INDEX", 16},
    {"AUXTRACE_INFO", 16},
    {"AUXTRACE", 48, 48},
    {"AUXTRACE_ERROR", 32},
    {"THREAD_MAP", 16},
    {"CPU_MAP", 10},
    {"STAT_CONFIG", 16},
    {"STAT", 48},
    {"STAT_ROUND", 24},
    {"EVENT_UPDATE", 24},
    {"TIME_CONV", 32, 256},
    {"FEATURE", 16},
    {"COMPRESSED", 9},
    {"FINISHED_INIT", 8, 8},
    {"COMPRESSED2", 16},
    {"BPF_METADATA", 16},
});

constexpr auto kSimpleperfTypes = std::to_array<RecordTypeInfo>({
    {"SIMPLEPERF_KERNEL_SYMBOL", 12, UINT32_MAX},
    {"SIMPLEPERF_DSO", 16},
    {"SIMPLEPERF_SYMBOL", 16},
    {"SIMPLEPERF_SPLIT", 9},
    {"SIMPLEPERF_SPLIT_END", 8, 8},
    {"SIMPLEPERF_EVENT_ID", 16, UINT32_MAX},
    {"SIMPLEPERF_CALLCHAIN", 16, UINT32_MAX},
    {"SIMPLEPERF_UNWINDING_RESULT", 16, UINT32_MAX},
    {"SIMPLEPERF_TRACING_DATA", 12, UINT32_MAX},
    {"SIMPLEPERF_DEBUG", 16, UINT32_MAX},
});

}  // namespace

const RecordTypeInfo* FindRecordType(RecordType type) {
  const auto find = [type](const auto& types, RecordType first) {
    const uint32_t index = static_cast<uint32_t>(type) - static_cast<uint32_t>(first);
    return index < types.size() ? &types[index] : nullptr;
  };
  if (IsKernelRecord(type)) return find(kKernelTypes, RecordType::kMmap);
  return IsSimpleperfRecord(type) ? find(kSimpleperfTypes, RecordType::kSimpleperfKallsyms)
                                  : find(kRecorderTypes, RecordType::kAttr);
}

std::string RecordTypeName(RecordType type) {
  const RecordTypeInfo* const info = FindRecordType(type);
  return info != nullptr ? std::string(info->name) : fmt::format("type {}", static_cast<uint32_t>(type));
}

}  // namespace assay::perf
