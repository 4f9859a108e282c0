#include "export/convert/job.h"

#include <algorithm>

namespace assay::convert {
namespace {

constexpr size_t kRowsPerPiece = 8192;
constexpr size_t kBytesPerDrain = size_t{256} << 10;

}  // namespace

void Job::WriteRanges(size_t count, const std::function<void(RowRange, Piece&)>& format) {
  std::vector<RowRange> ranges(slots());
  RowRange range;
  const auto claim = [&](size_t slot) {
    ranges[slot] = range = {range.last, std::min(count, range.last + kRowsPerPiece)};
    return range.size() > 0;
  };
  Run(claim, [&](size_t slot, Piece& piece) { format(ranges[slot], piece); });
}

void Job::WriteEdges(const std::function<std::optional<Edge>()>& next,
                     const std::function<void(std::span<const Edge>, Piece&)>& format) {
  std::vector<std::vector<Edge>> batches(slots());
  const auto claim = [&](size_t slot) {
    std::vector<Edge>& batch = batches[slot];
    batch.clear();
    for (std::optional<Edge> edge; batch.size() < kRowsPerPiece && (edge = next());) batch.push_back(*edge);
    return !batch.empty();
  };
  Run(claim, [&](size_t slot, Piece& piece) { format(batches[slot], piece); });
}

void Job::WriteInOrder(const std::function<void(Piece&)>& format) {
  Piece piece = {pieces_++};
  format(piece);
  Commit(piece);
}

void Job::Drain(Piece& piece) {
  if (piece.bytes.size() >= kBytesPerDrain) Commit(piece);
}

void Job::Run(const std::function<bool(size_t)>& claim, const std::function<void(size_t, Piece&)>& format) {
  std::vector<Piece> pieces(slots());
  const auto claim_and_number = [&](size_t slot) {
    if (!claim(slot)) return false;
    pieces[slot].number = pieces_++;
    return true;
  };
  workers.Pipeline(slots(), {claim_and_number, [&](size_t slot, size_t /*worker*/) { format(slot, pieces[slot]); },
                             [&](size_t slot) { Commit(pieces[slot]); }});
}

void Job::Commit(Piece& piece) {
  if (!piece.bytes.empty()) sink(piece.bytes);
  piece.bytes.clear();
  tally.Take(piece.tally);
}

}  // namespace assay::convert
