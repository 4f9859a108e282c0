#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "import/perf/binaries.h"
#include "import/perf/hardware/reassembly.h"
#include "import/perf/history.h"
#include "import/perf/recording.h"
#include "import/perf/tasks.h"
#include "model/ledger.h"

namespace assay::perf {

// What a decoder may know besides the bytes of its ring.
struct TracedMachine {
  const Recording& recording;
  const Tasks& tasks;
  Binaries& binaries;
  absl::flat_hash_map<CpuId, History<int32_t>> running;  // The thread that each CPU switched to.
  uint32_t event = 0;                                    // For the decoder's samples.
  bool keeps_records = false;
};

// One ring, and what is made of it. The decoder accounts for every byte of the pieces.
struct Ring {
  // Who ran, when the trace itself does not say. `ts` is the exact time if there is one.
  int32_t ThreadOf(const AuxPiece& piece, std::optional<int64_t> ts, const TracedMachine& machine) const;
  // Bytes that no decoder can use. In a snapshot, which starts and ends anywhere, they are no damage.
  void Discard(const AuxPiece& piece, uint64_t bytes, std::string_view why);
  // The processor had no room for some of its own trace.
  void NoteOverflow(const AuxPiece& piece);
  void SkipAll(std::string_view why);
  void Complain(Code code, const AuxPiece& piece, std::string_view detail);
  // "CPU 3", "thread 4100"
  std::string Describe() const;

  Reassembled input;
  AuxStream stream;
  Ledger ledger;
  RowQueue<RawSample> samples;
  std::deque<SpeRecord> spe_records;  // `RawSample::spe` counts from the first of these.
};

// One kind of hardware trace. Rings are decoded side by side.
class AuxDecoder {
 public:
  struct Traits {
    std::string type;
    Repeats repeats = Repeats::kByContent;
    uint32_t pmu = 0;  // The `type` of the event that its samples belong to, unless they count instructions.
    bool counts_instructions = false;
  };

  virtual ~AuxDecoder() = default;
  virtual Traits traits() const = 0;
  virtual void Decode(const TracedMachine& machine, Ring& ring) const = 0;
};

std::unique_ptr<AuxDecoder> MakeSpeDecoder(const Recording& recording);
std::unique_ptr<AuxDecoder> MakeCoreSightDecoder(const Recording& recording);
// Null where there is no libipt.
std::unique_ptr<AuxDecoder> MakeIntelPtDecoder(const Recording& recording);

// Gives each stretch of pieces that a decoder can take in one go, with their bytes.
void ForEachStretch(std::span<const AuxPiece> pieces, bool within_ranges,
                    const std::function<void(std::span<const AuxPiece>, std::string_view bytes)>& visit);

// The time by which a piece had been traced, if its announcement has one.
inline int64_t RoughTime(const AuxPiece& piece) {
  return piece.range != nullptr ? piece.range->stamp.ts : kUnknownTime;
}

}  // namespace assay::perf
