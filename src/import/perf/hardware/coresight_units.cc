#include "import/perf/hardware/coresight_units.h"

#include <algorithm>
#include <array>
#include <span>

namespace assay::perf {

// A version, the PMU and the number of CPUs, and a flag. Then for each CPU a magic number, the CPU, the number of
// registers, which version 0 leaves out, and the registers.
std::vector<TraceUnit> ReadTraceUnits(const AuxRecords& records) {
  constexpr uint64_t kEtm4Magic = 0x4040404040404040;
  constexpr uint64_t kEteMagic = 0x5050505050505050;
  constexpr uint64_t kEtm3Magic = 0x3030303030303030;
  enum Register : uint8_t { kConfig, kTraceId, kId0, kId1, kId2, kId8, kAuthStatus, kDeviceArchitecture, kRegisters };

  std::span<const uint64_t> words = records.info->words;
  const auto take = [&](uint64_t count) {
    const std::span<const uint64_t> taken = words.first(std::min<uint64_t>(count, words.size()));
    words = words.subspan(taken.size());
    return taken;
  };
  if (words.size() < 3) return {};
  const bool has_counts = take(3)[0] > 0;

  std::vector<TraceUnit> units;
  while (words.size() > 3 && (words[0] == kEtm4Magic || words[0] == kEteMagic || words[0] == kEtm3Magic)) {
    using enum TraceUnit::Protocol;
    const std::span<const uint64_t> head = take(has_counts ? 3 : 2);
    TraceUnit unit = {CpuId::At(head[1]), head[0] == kEtm4Magic ? kEtm4 : head[0] == kEteMagic ? kEte : kOlder};
    const std::span<const uint64_t> listed = take(has_counts                ? head[2]
                                                  : unit.protocol == kOlder ? 4
                                                                            : kDeviceArchitecture);
    std::array<uint32_t, kRegisters> registers{};
    for (size_t index = 0; index < std::min(listed.size(), registers.size()); ++index)
      registers.at(index) = static_cast<uint32_t>(listed[index]);
    // Newer kernels hand out trace ids as tracing starts, so a unit that got none never traced.
    if (const auto assigned = records.hardware_ids.find(unit.cpu); assigned != records.hardware_ids.end()) {
      registers[kTraceId] = assigned->second & 0xff;
      unit.sink = static_cast<uint32_t>(assigned->second >> 8);
    } else if (!records.hardware_ids.empty() && records.hardware_ids.begin()->first) {
      continue;
    }

    const bool is_recent = unit.protocol == kEte || (registers[kId1] >> 4 & 0xf) >= 4;
    unit.config = {.reg_idr0 = registers[kId0],
                   .reg_idr1 = registers[kId1],
                   .reg_idr2 = registers[kId2],
                   .reg_idr8 = registers[kId8],
                   .reg_configr = registers[kConfig],
                   .reg_traceidr = registers[kTraceId] & 0x7f,
                   .arch_ver = is_recent ? ARCH_AA64 : ARCH_V8,
                   .core_prof = profile_CortexA};
    unit.device_architecture = registers[kDeviceArchitecture];
    units.push_back(unit);
  }
  return units;
}

}  // namespace assay::perf
