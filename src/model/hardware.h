#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.h"

// What the processor itself recorded.
namespace assay {

// What came of one ring of hardware trace. The kernel announces bytes, and the recorder copies them.
struct AuxTotals {
  uint64_t bytes = 0;        // Announced and copied.
  uint64_t missing = 0;      // Announced, but never copied.
  uint64_t unannounced = 0;  // Copied, but never announced.
  uint64_t repeated = 0;     // Copied again by a later snapshot.
  uint64_t truncated = 0;    // This and the next two count announcements that have the flag.
  uint64_t partial = 0;
  uint64_t collisions = 0;
};

struct PacketCount {
  std::string kind;
  uint64_t count = 0;
};

struct AuxStream {
  std::optional<uint64_t> missing() const { return knows_missing ? std::optional(totals.missing) : std::nullopt; }

  CpuId cpu;  // A ring belongs to a CPU or to a thread.
  std::optional<int32_t> tid;
  std::string type;
  AuxTotals totals;
  bool is_snapshot = false;
  bool knows_missing = true;

  std::vector<PacketCount> packets;
  std::optional<uint64_t> records;
  std::optional<uint64_t> branches;  // Conditional ones, and returns, that the packets give the outcome of.
  std::optional<uint64_t> instructions;
  std::string limit;  // Why decoding went no further, if it stopped short.
};

// One operation that Arm's Statistical Profiling Extension followed through the pipeline.
struct SpeRecord {
  enum class Operation : uint8_t { kUnknown, kOther, kLoad, kStore, kBranch };
  enum Address : uint8_t { kPc, kTarget, kDataVirtual, kDataPhysical, kAddresses };
  enum Latency : uint8_t { kTotal, kIssue, kTranslation, kLatencies };
  // The bits of `events`.
  enum Event : uint8_t {
    kException,
    kRetired,
    kL1dAccess,
    kL1dRefill,
    kTlbAccess,
    kTlbWalk,
    kNotTaken,
    kMispredicted,
    kLlcAccess,
    kLlcMiss,
    kRemoteAccess,
    kMisaligned,
  };

  std::optional<uint64_t> address(Address which) const {
    return (known_addresses >> which & 1) != 0 ? std::optional(addresses[which]) : std::nullopt;
  }
  std::optional<uint16_t> latency(Latency which) const {
    return (known_latencies >> which & 1) != 0 ? std::optional(latencies[which]) : std::nullopt;
  }
  bool Had(Event event) const { return (events >> event & 1) != 0; }

  std::array<uint64_t, kAddresses> addresses{};
  uint64_t events = 0;
  std::array<uint16_t, kLatencies> latencies{};  // In cycles.
  std::optional<uint16_t> data_source;
  uint8_t known_addresses = 0;
  uint8_t known_latencies = 0;
  Operation operation = Operation::kUnknown;
  uint8_t operation_bits = 0;
  uint8_t exception_level = 0;
  bool has_events = false;
  bool has_own_time = false;
};

}  // namespace assay
