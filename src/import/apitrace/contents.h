#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/digest.h"
#include "import/apitrace/call.h"

namespace assay::apitrace {

// What a buffer holds, as the pieces of blobs that have not been overwritten. A write takes amortised O(log n).
class BufferContents {
 public:
  uint64_t size() const { return size_; }

  // Leaves `size` bytes that were never written.
  void Reset(uint64_t size);
  // These do nothing if the range does not fit, as GL then does nothing.
  void Write(uint64_t offset, const Blob& blob);
  void Discard(uint64_t offset, uint64_t size);
  void Copy(const BufferContents& source, uint64_t from, uint64_t to, uint64_t size);

  // A range that is just one blob gives that blob. Any that was never written has a digest of zero.
  Blob Read(uint64_t offset, uint64_t size) const;

 private:
  struct Piece {
    uint64_t size = 0;
    uint64_t skipped = 0;  // Bytes of the blob before the piece.
    Blob blob;
  };
  using Pieces = std::vector<std::pair<uint64_t, Piece>>;

  static Digest DigestOf(uint64_t offset, const Piece& piece);
  bool Fits(uint64_t offset, uint64_t size) const { return offset <= size_ && size <= size_ - offset; }
  // With offsets from the start of the range. False if there are too many to go through.
  bool Collect(uint64_t offset, uint64_t size, Pieces& pieces) const;
  void Insert(uint64_t offset, const Piece& piece);
  void SplitAt(uint64_t offset);

  uint64_t size_ = 0;
  std::map<uint64_t, Piece> pieces_;
  Digest sum_;
};

struct Box {
  std::array<int64_t, 3> start{};
  std::array<int64_t, 3> end{};

  bool operator==(const Box&) const = default;
  bool Covers(const Box& other) const;
  bool Overlaps(const Box& other) const;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Box& box) {
    return Hash::combine(std::move(hash), box.start, box.end);
  }
};

// What an image holds: the last write to all of it, and the writes to parts since then. A write takes constant time.
class ImageContents {
 public:
  void Replace(std::string description);
  // Takes the place of an earlier patch of the same box, and of any recent one that it covers.
  void Patch(const Box& box, std::string_view description);
  std::string Text() const;

 private:
  struct Recent {
    Box box;
    uint64_t layer = 0;  // Above those that it overlaps, so that their order counts and that of the rest does not.
  };

  void Remove(const Box& box);

  std::string whole_;
  absl::flat_hash_map<Box, Digest> patches_;
  std::vector<Recent> recent_;
  Digest sum_;
};

}  // namespace assay::apitrace
