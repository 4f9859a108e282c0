#include "analysis/frames/common_subsequence.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

namespace assay {
namespace {

constexpr int64_t kMostEdits = 512;

// Works on the elements that occur on both sides, as small numbers.
class SubsequenceFinder {
 public:
  SubsequenceFinder(std::span<const Digest> a, std::span<const Digest> b) {
    absl::flat_hash_map<Digest, uint32_t> numbers;
    for (size_t side = 0; side < 2; ++side) {
      for (const Digest& element : side == 0 ? a : b) {
        const uint32_t number = numbers.try_emplace(element, numbers.size()).first->second;
        uses_.resize(numbers.size());
        ++uses_[number].at(side);
        sides_.at(side).numbers.push_back(number);
      }
    }
    for (Side& side : sides_) {
      const auto is_one_sided = [&](uint32_t number) { return uses_[number][0] == 0 || uses_[number][1] == 0; };
      for (uint32_t place = 0; place < side.numbers.size(); ++place) {
        if (!is_one_sided(side.numbers[place])) side.places.push_back(place);
      }
      std::erase_if(side.numbers, is_one_sided);
    }
  }

  std::vector<Pairing> Find() && {
    const Pairing end = {static_cast<uint32_t>(sides_[0].numbers.size()),
                         static_cast<uint32_t>(sides_[1].numbers.size())};
    if (Advance({}, end) != end) {
      pairs_.clear();
      Pairing at;
      for (const Pairing anchor : Anchors()) {
        while (at != anchor) at = Advance(at, anchor);
        pairs_.push_back(anchor);
        at = {anchor.a + 1, anchor.b + 1};
      }
      while (at != end) at = Advance(at, end);
    }
    for (Pairing& pair : pairs_) pair = {sides_[0].places[pair.a], sides_[1].places[pair.b]};
    return std::move(pairs_);
  }

 private:
  struct Side {
    std::vector<uint32_t> numbers;
    std::vector<uint32_t> places;
  };

  // The longest ordered run of elements that each side has once.
  std::vector<Pairing> Anchors() const {
    std::vector<uint32_t> place_in_b(uses_.size());
    for (uint32_t place = 0; place < sides_[1].numbers.size(); ++place) place_in_b[sides_[1].numbers[place]] = place;
    struct Link {
      Pairing pair;
      size_t previous;
    };
    std::vector<Link> links = {{}};
    std::vector<size_t> tails;
    for (uint32_t place = 0; place < sides_[0].numbers.size(); ++place) {
      const uint32_t number = sides_[0].numbers[place];
      if (uses_[number] != std::array<uint32_t, 2>{1, 1}) continue;
      const auto tail =
          std::ranges::lower_bound(tails, place_in_b[number], {}, [&](size_t link) { return links[link].pair.b; });
      links.push_back({{place, place_in_b[number]}, tail == tails.begin() ? 0 : tail[-1]});
      (tail == tails.end() ? tails.emplace_back() : *tail) = links.size() - 1;
    }
    std::vector<Pairing> anchors;
    for (size_t link = tails.empty() ? 0 : tails.back(); link != 0; link = links[link].previous)
      anchors.push_back(links[link].pair);
    std::ranges::reverse(anchors);
    return anchors;
  }

  // Myers' algorithm, which stops at the furthest point that kMostEdits reach. A diagonal is a - b.
  Pairing Advance(Pairing from, Pairing until) {
    width_ = until.a - from.a;
    height_ = until.b - from.b;
    if (width_ == 0 || height_ == 0) return until;
    const uint32_t* const a = sides_[0].numbers.data() + from.a;
    const uint32_t* const b = sides_[1].numbers.data() + from.b;
    reached_.clear();
    Point best;
    for (int64_t edits = 0; edits <= kMostEdits && best.progress() < width_ + height_; ++edits) {
      for (int64_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
        int64_t x = Step(edits, diagonal).x;
        while (x >= 0 && x < width_ && x - diagonal < height_ && a[x] == b[x - diagonal]) ++x;
        reached_.push_back(x);
        if (const Point point = {edits, diagonal, x}; x >= 0 && point.progress() > best.progress()) best = point;
      }
    }
    const auto place = [&](int64_t x, int64_t diagonal) {
      return Pairing{static_cast<uint32_t>(from.a + x), static_cast<uint32_t>(from.b + x - diagonal)};
    };
    const auto first = std::ssize(pairs_);
    for (int64_t edits = best.edits, diagonal = best.diagonal; edits >= 0; --edits) {
      const Point entry = Step(edits, diagonal);
      for (int64_t x = Reached(edits, diagonal); x-- > entry.x;) pairs_.push_back(place(x, diagonal));
      diagonal = entry.diagonal;
    }
    std::reverse(pairs_.begin() + first, pairs_.end());
    return place(best.x, best.diagonal);
  }

  struct Point {
    int64_t edits = 0;
    int64_t diagonal = 0;
    int64_t x = 0;

    int64_t progress() const { return 2 * x - diagonal; }
  };

  // Negative if that diagonal cannot be reached.
  int64_t Reached(int64_t edits, int64_t diagonal) const {
    return std::abs(diagonal) > edits ? -1 : reached_[edits * (edits + 1) / 2 + (diagonal + edits) / 2];
  }

  // Where one more edit enters a diagonal, and from which.
  Point Step(int64_t edits, int64_t diagonal) const {
    if (edits == 0) return {};
    const int64_t above = Reached(edits - 1, diagonal + 1);
    const int64_t left = Reached(edits - 1, diagonal - 1);
    const int64_t by_insertion = above - diagonal <= height_ ? above : -1;
    const int64_t by_removal = left >= 0 && left < width_ ? left + 1 : -1;
    return by_insertion >= by_removal ? Point{edits, diagonal + 1, by_insertion}
                                      : Point{edits, diagonal - 1, by_removal};
  }

  std::array<Side, 2> sides_;
  std::vector<std::array<uint32_t, 2>> uses_;
  std::vector<Pairing> pairs_;
  std::vector<int64_t> reached_;
  int64_t width_ = 0;
  int64_t height_ = 0;
};

}  // namespace

std::vector<Pairing> CommonSubsequence(std::span<const Digest> a, std::span<const Digest> b) {
  return SubsequenceFinder(a, b).Find();
}

}  // namespace assay
