#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/trace.h"

// What draws are compared by.
namespace assay {

using LevelSet = std::bitset<kLevelNames.size()>;

inline LevelSet LevelsUpTo(Level last) { return (2U << static_cast<unsigned>(last)) - 1; }
inline std::string_view LevelName(Level level) { return kLevelNames.at(static_cast<size_t>(level)); }

// The draws of one context, in order.
struct DrawStream {
  std::vector<uint32_t> ordinals;
  std::vector<Digest> keys;
  Digest digest;
};

// In the order of their first draws. Contexts without any are left out.
std::vector<DrawStream> StreamsOf(const Graphics& graphics, LevelSet levels);

// Such as "assay1-state-" and 32 digits. It does not depend on how the contexts interleave.
std::string DigestText(std::span<const DrawStream> streams, Level level);

// Throws Error if the text is no digest of this version.
Level LevelOfDigest(std::string_view text);

// Contexts have no lasting names, so they are paired by content first, and then in order. One without a partner is
// paired with an empty stream. The pairs are the same either way round.
std::vector<std::pair<const DrawStream*, const DrawStream*>> PairStreams(std::span<const DrawStream> a,
                                                                         std::span<const DrawStream> b);

// Why draws may be missing from the capture, or nothing if it is whole.
std::optional<std::string> WhyDrawsMayBeMissing(const Trace& trace);

}  // namespace assay
