#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "packets.h"
#include "record.h"
#include "symbols.h"

namespace assay::capture {

// Writes one thread's samples as a packet sequence, with the functions of their stacks.
class SampleEncoder {
 public:
  SampleEncoder(ProcessStream& stream, Symbols& symbols, pid_t tid, uint32_t hertz);

  uint32_t sequence() const { return sequence_; }
  void Add(const Record& record, uint64_t ns);

 private:
  struct Frame {
    uint64_t iid;
    bool is_code;
  };

  // Each adds to `interned` what the sequence has not yet seen.
  uint64_t InternStack(const Record& record, Message& interned);
  Frame InternFrame(uint64_t address, Message& interned);
  uint64_t InternModule(const Module* module, Message& interned);
  uint64_t InternFunction(std::string_view name, Message& interned);

  ProcessStream& stream_;
  Symbols& symbols_;
  pid_t tid_;
  uint32_t sequence_;
  uint64_t last_iid_ = 0;
  uint64_t symbols_version_ = 0;
  std::unordered_map<uint64_t, Frame> frames_;
  std::unordered_map<const Module*, uint64_t> modules_;
  IdsByText functions_;
  std::map<std::vector<uint64_t>, uint64_t> stacks_;
};

}  // namespace assay::capture
