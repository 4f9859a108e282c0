#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/seekable_file.h"
#include "import/perf/events.h"

// Hardware writes its trace into rings of its own. Positions in one count the bytes since it began.
namespace assay::perf {

// What the kernel says about a ring: that a range is full (AUX), or that a thread starts to be traced (ITRACE_START).
struct AuxNotice {
  bool Has(uint64_t flag) const { return (flags & flag) != 0; }

  Stamp stamp;
  bool is_start = false;
  uint64_t position = 0;  // With PERF_AUX_FLAG_OVERWRITE, that of the range's end.
  uint64_t size = 0;
  uint64_t flags = 0;
  uint64_t place = 0;  // In the file.
};

// What the recorder copied out of a ring (AUXTRACE), padded to a multiple of 8 bytes.
struct AuxPayload {
  uint64_t position = 0;
  FileRange bytes;
  CpuId cpu;
  int32_t tid = kNoTask;
  int64_t turn = 0;  // That of the latest record before it.
};

// Turns the ticks of the processor's counter into the recording's time.
struct CounterClock {
  // Nothing for a time that is out of range.
  std::optional<int64_t> ToTime(uint64_t ticks) const {
    if (short_mask) ticks = short_base + ((ticks - short_base) & *short_mask);
    const uint64_t remainder = ticks & ((uint64_t{1} << shift) - 1);
    const auto ns = static_cast<int64_t>(zero + (ticks >> shift) * multiplier + ((remainder * multiplier) >> shift));
    return ns > 0 ? std::optional(ns) : std::nullopt;
  }
  bool IsUsable() const { return shift < 64 && multiplier != 0; }

  uint64_t shift = 0;
  uint64_t multiplier = 0;
  uint64_t zero = 0;
  uint64_t short_base = 0;
  std::optional<uint64_t> short_mask;  // For a counter of fewer than 64 bits.
};

struct AuxRecords {
  struct Info {
    uint32_t kind;
    std::vector<uint64_t> words;  // Their meaning is the kind's own.
  };

  std::optional<Info> info;
  std::optional<CounterClock> clock;
  std::map<CpuId, uint64_t> hardware_ids;
  std::vector<AuxNotice> notices;  // In the order of the file, as are the payloads.
  std::vector<AuxPayload> payloads;
};

}  // namespace assay::perf
