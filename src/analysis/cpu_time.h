#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/selection.h"

namespace assay {

// Who had the CPUs, within the window.
struct CpuTime {
  struct OfThread {
    Int128 running = 0;
    uint64_t switch_ins = 0;
    bool has_run = false;
  };
  struct OfCpu {
    Int128 known = 0;
    Int128 busy = 0;  // With the selected threads, other than the idle ones.
    uint64_t switches = 0;
  };

  std::vector<OfThread> threads;  // Those that are not selected have nothing.
  std::map<CpuId, OfCpu> cpus;
  Int128 known = 0;  // What shares are of: the time of one CPU, less what was lost.
};

CpuTime SumCpuTime(const Selection& selection);

// Its bare name, or else its id.
std::string TaskName(const Trace& trace, ThreadId thread);

}  // namespace assay
