#include "import/perf/hardware/reassembly.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/byte_reader.h"

namespace assay::perf {
namespace {

constexpr uint64_t kMostPadding = 7;

struct Announced {
  uint64_t start;
  uint64_t end;
  const AuxNotice* notice;
  const AuxNotice* in_force;  // The ITRACE_START for its bytes.
  const AuxNotice* before;    // The one for any unannounced bytes ahead of it.
  int64_t first_turn;
};

struct Copied {
  uint64_t end() const { return start + bytes.size; }

  uint64_t start;
  FileRange bytes;
  int64_t turn;
};

// An ITRACE_START holds for the ranges announced after it, however late their bytes are copied.
std::vector<Announced> ListAnnounced(std::span<const AuxNotice> notices) {
  std::vector<Announced> ranges;
  const AuxNotice* in_force = nullptr;
  const AuxNotice* first_start = nullptr;
  size_t starts = 0;  // Since the last range.
  int64_t turn = 0;
  for (const AuxNotice& notice : notices) {
    if (notice.is_start) {
      if (starts++ == 0) first_start = &notice;
      in_force = &notice;
    } else {
      const uint64_t back = notice.Has(PERF_AUX_FLAG_OVERWRITE) ? std::min(notice.size, notice.position) : 0;
      const uint64_t end = notice.Has(PERF_AUX_FLAG_OVERWRITE) ? notice.position : notice.position + notice.size;
      // With one start between two ranges, the start of a lost range between them was lost too.
      const AuxNotice* const before = starts == 0 ? in_force : starts > 1 ? first_start : nullptr;
      ranges.push_back({notice.position - back, end, &notice, in_force, before, turn});
      starts = 0;
    }
    turn = notice.stamp.turn;
  }
  return ranges;
}

// A payload is rounded up to 8 bytes. Its true end is where the next begins, or else where a range ends.
std::vector<Copied> TrimPadding(std::span<const AuxPayload> payloads, std::span<const Announced> ranges,
                                Reassembled& out) {
  std::vector<uint64_t> ends;
  for (const Announced& range : ranges) ends.push_back(range.end);
  std::sort(ends.begin(), ends.end());

  std::vector<Copied> copies;
  for (const AuxPayload& payload : payloads) {
    const uint64_t end = payload.position + payload.bytes.size;
    const auto is_true_end = [&](uint64_t at) {
      return at <= end && end - at <= kMostPadding && at > payload.position;
    };
    const auto later = std::upper_bound(ends.begin(), ends.end(), end);
    uint64_t true_end = end;
    if (&payload != &payloads.back() && is_true_end((&payload + 1)->position)) {
      true_end = (&payload + 1)->position;
    } else if (later != ends.begin() && is_true_end(later[-1])) {
      true_end = later[-1];
    }
    out.padding += end - true_end;
    if (true_end > payload.position)
      copies.push_back({payload.position, payload.bytes.Part(0, true_end - payload.position), payload.turn});
  }
  return copies;
}

// The flags hold even for an empty range. Returns whether the bytes after it do not continue it.
bool NoteFlags(std::span<const Announced> ranges, size_t index, Reassembled& out) {
  using enum AuxBreak::Kind;
  const AuxNotice* const notice = ranges[index].notice;
  const AuxNotice* const previous = index > 0 ? ranges[index - 1].notice : nullptr;
  const AuxNotice* const next = index + 1 < ranges.size() ? ranges[index + 1].notice : nullptr;
  const auto note = [&](uint64_t flag, uint64_t& count, const AuxBreak& what) {
    if (!notice->Has(flag)) return;
    ++count;
    out.breaks.push_back(what);
  };
  note(PERF_AUX_FLAG_COLLISION, out.totals.collisions, {kCollision, ranges[index].start, 0, previous, notice});
  note(PERF_AUX_FLAG_PARTIAL, out.totals.partial, {kPartial, ranges[index].end, 0, previous, notice});
  note(PERF_AUX_FLAG_TRUNCATED, out.totals.truncated, {kTruncated, ranges[index].end, 0, notice, next});
  return notice->Has(PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED);
}

// Walks along the ring's positions once, through the ranges and the copies together.
class Sweep {
 public:
  Sweep(std::vector<Announced> ranges, std::vector<Copied> copies, Reassembled& out)
      : ranges_(std::move(ranges)), copies_(std::move(copies)), out_(out) {
    const auto by_start = [](const auto& a, const auto& b) { return a.start < b.start; };
    std::stable_sort(ranges_.begin(), ranges_.end(), by_start);
    std::stable_sort(copies_.begin(), copies_.end(), by_start);
    uint64_t covered = 0;
    for (Copied& copy : copies_) {
      const uint64_t repeated = std::min(copy.bytes.size, covered - std::min(covered, copy.start));
      out.totals.repeated += repeated;
      copy = {copy.start + repeated, copy.bytes.Part(repeated, copy.bytes.size - repeated), copy.turn};
      covered = std::max(covered, copy.end());
    }
    std::erase_if(copies_, [](const Copied& copy) { return copy.bytes.size == 0; });
  }

  void Run() && {
    const AuxNotice* previous = nullptr;
    for (size_t index = 0; index < ranges_.size(); ++index) {
      const Announced& range = ranges_[index];
      const int64_t turn = range.notice->stamp.turn;
      Advance(range.start,
              {.start = range.before, .first_turn = previous != nullptr ? previous->stamp.turn : 0, .last_turn = turn},
              {AuxBreak::Kind::kHole, 0, 0, previous, range.notice});
      Advance(range.end,
              {.range = range.notice, .start = range.in_force, .first_turn = range.first_turn, .last_turn = turn},
              {AuxBreak::Kind::kMissing, 0, 0, previous, range.notice});
      is_fresh_ = NoteFlags(ranges_, index, out_) || is_fresh_;
      previous = range.notice;
    }
    if (copies_.empty()) return;
    Advance(copies_.back().end(),
            {.first_turn = previous != nullptr ? previous->stamp.turn : 0, .last_turn = copies_.back().turn},
            {AuxBreak::Kind::kHole, 0, 0, previous});
  }

 private:
  // Up to `end`, what was copied is like `piece`, and what was not is like `gap`.
  void Advance(uint64_t end, AuxPiece piece, AuxBreak gap) {
    while (position_ < end) {
      const Copied* const copy = next_copy_ < copies_.size() ? &copies_[next_copy_] : nullptr;
      if (copy == nullptr || copy->start > position_) {
        gap.position = position_;
        gap.bytes = std::min(end, copy != nullptr ? copy->start : end) - position_;
        if (gap.kind == AuxBreak::Kind::kMissing) out_.totals.missing += gap.bytes;
        out_.breaks.push_back(gap);
        position_ += gap.bytes;
        is_fresh_ = true;
        continue;
      }
      piece.position = position_;
      piece.bytes = copy->bytes.Part(position_ - copy->start, std::min(end, copy->end()) - position_);
      piece.is_fresh = std::exchange(is_fresh_, false);
      (piece.range != nullptr ? out_.totals.bytes : out_.totals.unannounced) += piece.bytes.size;
      out_.pieces.push_back(piece);
      position_ += piece.bytes.size;
      if (position_ == copy->end()) ++next_copy_;
    }
  }

  std::vector<Announced> ranges_;
  std::vector<Copied> copies_;
  Reassembled& out_;
  size_t next_copy_ = 0;
  uint64_t position_ = 0;
  bool is_fresh_ = true;
};

// The length of the longest end of `earlier` that `later` starts with, by Knuth, Morris and Pratt.
size_t LongestOverlap(std::string_view earlier, std::string_view later) {
  std::vector<size_t> fallback(later.size());
  const auto extend = [&](size_t matched, char next) {
    while (matched > 0 && (matched == later.size() || later[matched] != next)) matched = fallback[matched - 1];
    return matched + (later[matched] == next ? 1 : 0);
  };
  for (size_t index = 1; index < later.size(); ++index) fallback[index] = extend(fallback[index - 1], later[index]);
  size_t matched = 0;
  for (const char next : earlier) matched = extend(matched, next);
  return matched;
}

// Takes off `next` what it repeats of `previous`, which `last` is the end of. False if they have nothing in common.
bool RemoveRepeat(const FileRange& previous, AuxPiece& last, AuxPiece& next, AuxTotals& totals) {
  constexpr size_t kConvincingOverlap = 32;
  const uint64_t size = std::min(previous.size, next.bytes.size + kMostPadding);
  std::string earlier = previous.Part(previous.size - size, size).Read();
  // Zeros at its end may be padding. Those that are not, the later snapshot has too.
  uint64_t zeros = 0;
  for (; zeros < std::min(kMostPadding, last.bytes.size) && earlier.ends_with('\0'); ++zeros) earlier.pop_back();
  const std::string later = next.bytes.Part(0, std::min(size, next.bytes.size)).Read();
  const size_t overlap = LongestOverlap(earlier, later);
  if (overlap < kConvincingOverlap || IsAllZero(std::string_view(later).substr(0, overlap))) return false;
  last.bytes.size -= zeros;
  next.bytes = next.bytes.Part(overlap, next.bytes.size - overlap);
  next.position += overlap;
  totals.repeated += zeros + overlap;
  return true;
}

// Each position cuts only the first piece that has it.
std::vector<AuxPiece> CutAt(std::set<uint64_t> positions, std::span<const AuxPiece> pieces) {
  std::vector<AuxPiece> cut;
  for (AuxPiece piece : pieces) {
    for (auto at = positions.lower_bound(piece.position);
         at != positions.end() && *at < piece.position + piece.bytes.size; at = positions.erase(at)) {
      const uint64_t size = *at - piece.position;
      if (size > 0) cut.emplace_back(piece).bytes.size = size;
      piece.bytes = piece.bytes.Part(size, piece.bytes.size - size);
      piece.position = *at;
      piece.is_fresh = true;
    }
    cut.push_back(piece);
  }
  return cut;
}

// Positions mean little here, so each copy goes with the last range that was announced before it.
void JoinSnapshots(std::span<const Announced> ranges, std::span<const Copied> copies, Reassembled& out) {
  size_t announced = 0;
  for (const Copied& copy : copies) {
    const int64_t first_turn = out.pieces.empty() ? 0 : out.pieces.back().last_turn;
    while (announced < ranges.size() && ranges[announced].notice->stamp.turn <= copy.turn) ++announced;
    AuxPiece piece = {copy.bytes, copy.start, nullptr, nullptr, first_turn, copy.turn, true};
    if (!ranges.empty()) {
      const Announced& range = ranges[std::max<size_t>(announced, 1) - 1];
      piece.range = range.notice;
      piece.start = range.in_force;
      piece.last_turn = std::max(copy.turn, range.notice->stamp.turn);
    }
    if (!out.pieces.empty()) {
      const Copied& previous = *(&copy - 1);
      const bool is_overwritten = piece.range != nullptr && piece.range->Has(PERF_AUX_FLAG_OVERWRITE);
      piece.is_fresh = (is_overwritten || previous.end() != copy.start) &&
                       !RemoveRepeat(previous.bytes, out.pieces.back(), piece, out.totals);
    }
    out.pieces.push_back(piece);
  }
  uint64_t traced = 0;
  std::set<uint64_t> resets;
  for (size_t index = 0; index < ranges.size(); ++index) {
    traced += ranges[index].notice->size;
    if (NoteFlags(ranges, index, out) && !out.is_overwritten) resets.insert(ranges[index].end);
  }
  out.pieces = CutAt(std::move(resets), out.pieces);
  for (const AuxPiece& piece : out.pieces) out.totals.bytes += piece.bytes.size;
  out.totals.missing = traced - std::min(traced, out.totals.bytes);
  if (out.totals.missing > 0) out.breaks.push_back({AuxBreak::Kind::kMissing, 0, out.totals.missing});
}

}  // namespace

Reassembled Reassemble(std::span<const AuxNotice> notices, std::span<const AuxPayload> payloads, Repeats repeats) {
  Reassembled out;
  std::vector<Announced> ranges = ListAnnounced(notices);
  out.is_overwritten = std::any_of(ranges.begin(), ranges.end(),
                                   [](const Announced& range) { return range.notice->Has(PERF_AUX_FLAG_OVERWRITE); });
  const bool positions_wrap = out.is_overwritten && repeats == Repeats::kByContent;
  std::vector<Copied> copies = TrimPadding(payloads, positions_wrap ? std::span<const Announced>() : ranges, out);
  const auto overlaps = [](const Copied& a, const Copied& b) { return b.start < a.end(); };
  out.is_snapshot = out.is_overwritten || std::adjacent_find(copies.begin(), copies.end(), overlaps) != copies.end();
  if (out.is_snapshot && repeats == Repeats::kByContent) {
    JoinSnapshots(ranges, copies, out);
  } else {
    Sweep(std::move(ranges), std::move(copies), out).Run();
  }
  return out;
}

}  // namespace assay::perf
