#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "import/tracerecorder/framing.h"
#include "import/tracerecorder/message_format.h"
#include "import/tracerecorder/replay.h"

namespace assay::recorder {

// From `at` of the bytes in memory on, they are those at `offset` of the input.
struct Piece {
  size_t at;
  uint64_t offset;
};

// Plays the events that were framed in a stream or ring.
class StreamPlayer {
 public:
  // `pieces` are in order, and the first is at 0.
  StreamPlayer(std::string_view bytes, std::vector<Piece> pieces, const Preamble& preamble, const LoadOptions& options,
               TraceBuilder& builder);

  // A ring's table shows its objects at the end, and a stream's at the start.
  void ReadTable(size_t at, bool is_at_end);
  void Play(Frames& frames);
  void Finish(std::string_view container);

 private:
  uint64_t OffsetOf(size_t at) const;
  void PlayEvent(const Frames::Row& row);
  void PlayGap(const Frames::Gap& gap);
  void DeclareHeap(const Preamble::Entry& entry, bool is_at_end);
  void DeclareExtension(const Words& words, size_t first);
  // These are false if the event is rejected.
  bool Create(Event event);
  bool Print(const Event& event);
  Argument ArgumentFor(const Event& event, const Conversion& conversion, size_t index);
  void NoteUnresolved(const Event& event, uint64_t address);

  std::string_view bytes_;
  std::vector<Piece> pieces_;
  const Preamble& preamble_;
  Trace& trace_;
  Ledger& ledger_;
  Replay replay_;
  std::array<uint64_t, Platform::kIds> counts_{};
  std::array<bool, Platform::kIds> is_extension_{};
};

}  // namespace assay::recorder
