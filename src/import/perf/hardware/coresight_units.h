#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include <cstdint>
#include <vector>

#include "import/perf/hardware/aux_records.h"

namespace assay::perf {

// One CPU's trace unit, as its registers describe it.
struct TraceUnit {
  enum class Protocol : uint8_t { kEtm4, kEte, kOlder };

  uint8_t trace_id() const { return config.reg_traceidr & 0x7f; }
  // Kernels at EL2 put the thread's id in the VMID.
  bool has_tid_in_vmid() const { return (config.reg_configr >> 15 & 1) != 0; }

  CpuId cpu;
  Protocol protocol;
  ocsd_etmv4_cfg config{};
  uint32_t sink = 0;                 // Trace ids are distinct only within one.
  uint32_t device_architecture = 0;  // For ETE.
};

std::vector<TraceUnit> ReadTraceUnits(const AuxRecords& records);

}  // namespace assay::perf
