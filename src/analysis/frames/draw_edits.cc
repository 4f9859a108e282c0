#include "analysis/frames/draw_edits.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "analysis/frames/common_subsequence.h"

namespace assay {
namespace {

using Places = std::vector<uint32_t>;

// Gives what lies before each pair, and after the last, as ranges of each side.
template <class Visitor>
void ForEachGap(std::span<const Pairing> pairs, size_t size_a, size_t size_b, const Visitor& visit) {
  Pairing from;
  for (const Pairing pair : pairs) {
    visit(from, pair, true);
    from = {pair.a + 1, pair.b + 1};
  }
  visit(from, Pairing{static_cast<uint32_t>(size_a), static_cast<uint32_t>(size_b)}, false);
}

void PairInTurn(std::span<const uint32_t> a, std::span<const uint32_t> b, std::vector<DrawEdit>& edits) {
  const size_t both = std::min(a.size(), b.size());
  for (size_t index = 0; index < both; ++index) edits.push_back({DrawEdit::Kind::kChanged, a[index], b[index]});
  for (const uint32_t place : a.subspan(both)) edits.push_back({DrawEdit::Kind::kRemoved, place, {}});
  for (const uint32_t place : b.subspan(both)) edits.push_back({DrawEdit::Kind::kInserted, {}, place});
}

void PairByCall(KeyedDraws a, const Places& left_a, KeyedDraws b, const Places& left_b, std::vector<DrawEdit>& edits) {
  if (left_a.empty() || left_b.empty()) return PairInTurn(left_a, left_b, edits);
  const auto calls = [](KeyedDraws side, const Places& places) {
    std::vector<Digest> keys;
    for (const uint32_t place : places) keys.push_back(side.calls[place]);
    return keys;
  };
  ForEachGap(CommonSubsequence(calls(a, left_a), calls(b, left_b)), left_a.size(), left_b.size(),
             [&](Pairing from, Pairing until, bool is_pair) {
               PairInTurn(std::span(left_a).subspan(from.a, until.a - from.a),
                          std::span(left_b).subspan(from.b, until.b - from.b), edits);
               if (is_pair) edits.push_back({DrawEdit::Kind::kChanged, left_a[until.a], left_b[until.b]});
             });
}

std::vector<DrawEdit> AlignedEdits(KeyedDraws a, KeyedDraws b) {
  const std::vector<Pairing> pairs = CommonSubsequence(a.keys, b.keys);
  absl::flat_hash_map<Digest, Places> unpaired_in_b;
  ForEachGap(pairs, a.keys.size(), b.keys.size(), [&](Pairing from, Pairing until, bool /*is_pair*/) {
    for (uint32_t place = from.b; place < until.b; ++place) unpaired_in_b[b.keys[place]].push_back(place);
  });
  for (auto& [key, places] : unpaired_in_b) std::ranges::reverse(places);

  absl::flat_hash_map<uint32_t, uint32_t> moves;
  std::vector<bool> is_moved_to(b.keys.size());
  ForEachGap(pairs, a.keys.size(), b.keys.size(), [&](Pairing from, Pairing until, bool /*is_pair*/) {
    for (uint32_t place = from.a; place < until.a; ++place) {
      const auto found = unpaired_in_b.find(a.keys[place]);
      if (found == unpaired_in_b.end() || found->second.empty()) continue;
      is_moved_to[moves[place] = found->second.back()] = true;
      found->second.pop_back();
    }
  });

  std::vector<DrawEdit> edits;
  ForEachGap(pairs, a.keys.size(), b.keys.size(), [&](Pairing from, Pairing until, bool /*is_pair*/) {
    Places left_a;
    Places left_b;
    for (uint32_t place = from.a; place < until.a; ++place) {
      const auto move = moves.find(place);
      move == moves.end() ? left_a.push_back(place) : edits.push_back({DrawEdit::Kind::kMoved, place, move->second});
    }
    for (uint32_t place = from.b; place < until.b; ++place) {
      if (!is_moved_to[place]) left_b.push_back(place);
    }
    PairByCall(a, left_a, b, left_b, edits);
  });
  return edits;
}

std::vector<DrawEdit> EditsInPlace(std::span<const Digest> a, std::span<const Digest> b) {
  std::array<Places, 2> differing;
  for (uint32_t place = 0; place < std::max(a.size(), b.size()); ++place) {
    if (place < a.size() && place < b.size() && a[place] == b[place]) continue;
    if (place < a.size()) differing[0].push_back(place);
    if (place < b.size()) differing[1].push_back(place);
  }
  std::vector<DrawEdit> edits;
  PairInTurn(differing[0], differing[1], edits);
  return edits;
}

}  // namespace

std::string_view KindName(DrawEdit::Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>({"changed", "removed", "inserted", "moved"});
  return kNames.at(static_cast<size_t>(kind));
}

std::vector<DrawEdit> EditsBetween(KeyedDraws a, KeyedDraws b) {
  std::vector<DrawEdit> in_place = EditsInPlace(a.keys, b.keys);
  if (in_place.size() <= 1) return in_place;
  // Where values follow the clock, draws that lie far apart can be equal by chance, and would mislead.
  std::vector<DrawEdit> aligned = AlignedEdits(a, b);
  return in_place.size() < aligned.size() ? std::move(in_place) : std::move(aligned);
}

}  // namespace assay
