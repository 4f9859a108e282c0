#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "import/perf/hardware/decoder.h"

namespace assay::perf {

// Gives a decoder the code that a thread ran, and sums the instructions that it then reports, by function.
// Each sum becomes a sample.
class InstructionCounter {
 public:
  // A stretch of one thread's trace.
  struct Window {
    int32_t tid = kNoTask;
    CpuId cpu;
    int64_t ts = kUnknownTime;
    int64_t first_turn = 0;
    int64_t last_turn = 0;
    bool operator==(const Window&) const = default;
  };

  InstructionCounter(const TracedMachine& machine, Ring& ring) : machine_(machine), ring_(ring) {}

  void Enter(const Window& window);

  // Returns how many bytes there are, which is 0 if the code cannot be had.
  size_t ReadCode(uint64_t address, std::span<uint8_t> out);

  void Count(uint64_t address, uint64_t instructions = 1) {
    if (address - function_.start >= function_.size) FindFunction(address);
    sums_[function_.sum].instructions += instructions;
  }
  // A run of instructions of one size, which may go on into another function.
  void CountRun(uint64_t start, uint64_t instructions, uint64_t size_of_each);

  // The decoder lost its way: at code that it could not read, or because the trace and the code disagree.
  void NoteMissingCode(uint64_t address);
  void NoteError(const AuxPiece& piece, std::string_view error);

  // Completes the ring's stream.
  void Finish() &&;

 private:
  struct Mapped {
    Map map;
    int64_t turn = 0;  // One at which it was mapped.
  };
  struct Function {
    uint64_t start = 0;
    uint64_t size = 0;
    size_t sum = 0;
  };
  struct Sum {
    uint64_t address;
    int64_t turn;
    uint64_t instructions = 0;
  };

  const Mapped& FindCode(uint64_t address);
  void FindFunction(uint64_t address);
  void Flush();

  const TracedMachine& machine_;
  Ring& ring_;
  Window window_;
  SpaceId first_space_;
  SpaceId last_space_;
  Mapped code_;
  Function function_;
  std::vector<Sum> sums_;
  absl::flat_hash_map<uint64_t, size_t> sum_by_start_;
  uint64_t instructions_ = 0;
  std::map<std::string, uint64_t> stops_;  // By reason.
};

}  // namespace assay::perf
