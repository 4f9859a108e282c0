#include "import/apitrace/contents.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "import/apitrace/state_cache.h"

namespace assay::apitrace {
namespace {

constexpr size_t kMostPiecesVisited = 64;

}  // namespace

Digest BufferContents::DigestOf(uint64_t offset, const Piece& piece) {
  return Digest::Of({piece.blob.digest, {offset, piece.size}, {piece.skipped, piece.blob.size}});
}

void BufferContents::Reset(uint64_t size) {
  size_ = size;
  pieces_.clear();
  sum_ = {};
}

void BufferContents::Insert(uint64_t offset, const Piece& piece) {
  pieces_.emplace(offset, piece);
  sum_ += DigestOf(offset, piece);
}

void BufferContents::SplitAt(uint64_t offset) {
  const auto after = pieces_.lower_bound(offset);
  if (after == pieces_.begin()) return;
  auto& [start, piece] = *std::prev(after);
  const uint64_t kept = offset - start;
  if (piece.size <= kept) return;
  Insert(offset, {piece.size - kept, piece.skipped + kept, piece.blob});
  sum_ -= DigestOf(start, piece);
  piece.size = kept;
  sum_ += DigestOf(start, piece);
}

void BufferContents::Discard(uint64_t offset, uint64_t size) {
  if (size == 0 || !Fits(offset, size)) return;
  SplitAt(offset);
  SplitAt(offset + size);
  for (auto each = pieces_.lower_bound(offset); each != pieces_.end() && each->first < offset + size;) {
    sum_ -= DigestOf(each->first, each->second);
    each = pieces_.erase(each);
  }
}

void BufferContents::Write(uint64_t offset, const Blob& blob) {
  if (blob.size == 0 || !Fits(offset, blob.size)) return;
  Discard(offset, blob.size);
  Insert(offset, {blob.size, 0, blob});
}

bool BufferContents::Collect(uint64_t offset, uint64_t size, Pieces& pieces) const {
  auto each = pieces_.upper_bound(offset);
  if (each != pieces_.begin()) --each;
  for (; each != pieces_.end() && each->first < offset + size; ++each) {
    const auto& [start, piece] = *each;
    const uint64_t from = std::max(start, offset);
    const uint64_t until = std::min(start + piece.size, offset + size);
    if (from >= until) continue;
    if (pieces.size() == kMostPiecesVisited) return false;
    pieces.emplace_back(from - offset, Piece{until - from, piece.skipped + from - start, piece.blob});
  }
  return true;
}

void BufferContents::Copy(const BufferContents& source, uint64_t from, uint64_t to, uint64_t size) {
  if (!source.Fits(from, size) || !Fits(to, size)) return;
  Pieces pieces;
  if (!source.Collect(from, size, pieces)) return Write(to, source.Read(from, size));
  Discard(to, size);
  for (const auto& [offset, piece] : pieces) Insert(to + offset, piece);
}

Blob BufferContents::Read(uint64_t offset, uint64_t size) const {
  offset = std::min(offset, size_);
  size = std::min(size, size_ - offset);
  if (size == size_ && pieces_.size() > 1) return {size, sum_};
  Pieces pieces;
  if (!Collect(offset, size, pieces)) return {size, Digest::Of({sum_, {offset, size}})};
  if (pieces.size() == 1 && pieces[0].second.size == size && pieces[0].second.blob.size == size)
    return pieces[0].second.blob;
  Blob range{size};
  for (const auto& [start, piece] : pieces) range.digest += DigestOf(start, piece);
  return range;
}

bool Box::Covers(const Box& other) const {
  for (size_t axis = 0; axis < start.size(); ++axis) {
    if (start.at(axis) > other.start.at(axis) || end.at(axis) < other.end.at(axis)) return false;
  }
  return true;
}

bool Box::Overlaps(const Box& other) const {
  for (size_t axis = 0; axis < start.size(); ++axis) {
    if (start.at(axis) >= other.end.at(axis) || end.at(axis) <= other.start.at(axis)) return false;
  }
  return true;
}

void ImageContents::Replace(std::string description) {
  *this = {};
  whole_ = std::move(description);
}

void ImageContents::Remove(const Box& box) {
  if (const auto patch = patches_.extract(box)) sum_ -= patch.mapped();
}

void ImageContents::Patch(const Box& box, std::string_view description) {
  uint64_t layer = 0;
  Remove(box);
  for (const Recent& earlier : recent_) {
    if (box.Covers(earlier.box)) {
      Remove(earlier.box);
    } else if (box.Overlaps(earlier.box)) {
      layer = std::max(layer, earlier.layer + 1);
    }
  }
  std::erase_if(recent_, [&](const Recent& earlier) { return box.Covers(earlier.box); });
  if (recent_.size() == kMostPiecesVisited) recent_.erase(recent_.begin());
  recent_.push_back({box, layer});
  sum_ += patches_[box] = Digest::Of({DigestOfItems(std::span(&box, 1)), Digest::Of(description, layer)});
}

std::string ImageContents::Text() const {
  const std::string_view whole = whole_.empty() ? std::string_view("not uploaded") : whole_;
  if (patches_.empty()) return std::string(whole);
  return fmt::format("{}; {} {}, {}", whole, patches_.size(), patches_.size() == 1 ? "patch" : "patches", sum_.Hex());
}

}  // namespace assay::apitrace
