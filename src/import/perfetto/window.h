#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "import/perfetto/framing.h"
#include "model/ledger.h"

namespace assay::perfetto {

// A stretch of the input as packets. Opening it needs nothing from earlier ones, so windows are opened side by side.
struct Window {
  struct Share {
    uint32_t sequence;
    std::vector<uint32_t> packets;
  };

  // Decompresses, reads each packet's outer fields, and deals the packets by sequence.
  void Open();

  PaddedText bytes;
  std::vector<Framed> frames;

  std::deque<std::string> rewritten;  // Packets that were compressed or split.
  std::vector<Packet> packets;
  std::vector<uint32_t> global_packets;  // Those that say something to all sequences.
  std::vector<Share> shares;             // The largest first.
  uint64_t size = 0;                     // After decompression.
  uint64_t offset = 0;                   // Likewise. Known once the windows before it are open.
  Ledger ledger;                         // Of what is no packet. Its offsets are from the window's start.
};

// Whether a payload is about the whole trace, rather than an event of its sequence.
bool IsGlobal(uint32_t kind);

}  // namespace assay::perfetto
