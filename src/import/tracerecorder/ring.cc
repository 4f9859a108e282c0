#include <algorithm>
#include <utility>

#include "import/tracerecorder/containers.h"
#include "import/tracerecorder/markers.h"
#include "import/tracerecorder/stream_player.h"

namespace assay::recorder {
namespace {

// Each core has an equal share of the buffer: a control block, and then a ring of events.
class RingImporter {
 public:
  RingImporter(Recording recording, TraceBuilder& builder)
      : recording_(std::move(recording)),
        builder_(builder),
        ledger_(builder.trace().ledger),
        present_(recording_.bytes.size()),
        preamble_(std::get<Preamble>(ReadPreamble(recording_.bytes.view().substr(kRingMarker.size())))),
        pieces_({{0, recording_.offset}}) {}

  void Import(const LoadOptions& options) {
    const size_t buffer_at = kRingMarker.size() + preamble_.size() + preamble_.word;
    const size_t total = ByteReader(recording_.bytes.view().substr(buffer_at - preamble_.word), preamble_.order)
                             .Unsigned(preamble_.word);
    CheckEnd(recording_, buffer_at + total + kEndMarker.size(), ledger_);
    const size_t share = total / preamble_.cores / preamble_.word * preamble_.word;
    ledger_.bytes.decoded += buffer_at + Present(buffer_at + preamble_.cores * share, present_);

    std::vector<size_t> ends = {present_};
    for (size_t core = 0; core < preamble_.cores; ++core) {
      Unroll(buffer_at + core * share, share);
      ends.push_back(recording_.bytes.size());
    }
    StreamPlayer player(recording_.bytes.view(), pieces_, preamble_, options, builder_);
    player.ReadTable(kRingMarker.size(), true);
    Frames frames = Frame(ends);
    player.Play(frames);
    player.Finish("ring");
    if (has_wrapped_) NoteOverwritten(builder_.trace());
    if (has_stopped_) NoteStoppedWhenFull(builder_.trace());
  }

 private:
  size_t Present(size_t first, size_t last) const { return std::min(last, present_) - std::min(first, present_); }

  // Copies a core's events to the end of the bytes, oldest first: in format 10 one may straddle the ring's end.
  void Unroll(size_t at, size_t share) {
    constexpr size_t kLargestEvent = 128;
    ByteReader reader(recording_.bytes.view().substr(std::min(at, present_), Present(at, at + share)), preamble_.order);
    const size_t head = reader.U32();
    const size_t tail = reader.U32();
    const size_t size = reader.U32();
    const bool overwrites = reader.U32() != 0;
    reader.Take(4);
    const size_t free = reader.U32();
    const size_t slack = preamble_.version >= 12 ? reader.U32() : 0;
    if (!reader.ok() || size > share || head > size || tail > size || (tail > head && slack > size - tail)) {
      ledger_.bytes.damaged += Present(at, at + share);
      if (reader.ok()) {
        ledger_.findings.Add(Code::kMalformed, {recording_.offset + at},
                             [] { return "the ring's positions lie outside it"; });
      }
      return;
    }

    const size_t data = at + share - size;
    const size_t before = recording_.bytes.size();
    const bool is_split = tail > head || (tail == head && free == 0 && preamble_.version < 12);
    const bool is_cut = data + (is_split ? size - slack : head) > present_;
    if (!is_split) Append(data + tail, data + head);
    if (is_split && !is_cut) Append(data + tail, data + size - slack);
    if (is_split && (!is_cut || preamble_.version >= 12)) Append(data, data + head);
    has_wrapped_ |= is_split || tail > 0;
    has_stopped_ |= !overwrites && free < kLargestEvent;

    ledger_.bytes.decoded += Present(at, data);
    const size_t rest = Present(data, data + size) - (recording_.bytes.size() - before);
    if (is_cut) {
      ledger_.bytes.damaged += rest;
    } else if (rest > 0) {
      ledger_.Skip("unused buffer", {.bytes = rest});
    }
  }

  void Append(size_t first, size_t last) {
    pieces_.push_back({recording_.bytes.size(), recording_.offset + first});
    const std::span<char> copy = recording_.bytes.Extend(Present(first, last));
    recording_.bytes.view().copy(copy.data(), copy.size(), std::min(first, present_));
  }

  // One core's ring may reach further back than another's.
  Frames Frame(const std::vector<size_t>& ends) {
    Framer framer(recording_.bytes.view(), preamble_);
    int64_t whole_since = 0;
    for (size_t core = 0; core + 1 < ends.size(); ++core) {
      const size_t first_row = framer.frames().rows.size();
      framer.ReadRing(ends[core], ends[core + 1]);
      if (first_row < framer.frames().rows.size())
        whole_since = std::max(whole_since, framer.frames().rows[first_row].ticks);
    }
    if (has_wrapped_ && preamble_.cores > 1) framer.AddGap({Code::kProducerDiscarded, 0, whole_since});
    Frames frames;
    framer.MoveTo(frames);
    return frames;
  }

  Recording recording_;
  TraceBuilder& builder_;
  Ledger& ledger_;
  const size_t present_;
  const Preamble preamble_;
  std::vector<Piece> pieces_;
  bool has_wrapped_ = false;
  bool has_stopped_ = false;
};

}  // namespace

void ImportRing(Recording recording, const LoadOptions& options, TraceBuilder& builder) {
  RingImporter(std::move(recording), builder).Import(options);
}

}  // namespace assay::recorder
