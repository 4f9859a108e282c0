#include "analysis/frames/draw_keys.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>

#include "assay/error.h"
#include "base/text.h"

namespace assay {
namespace {

// Users keep digests. Whatever changes a field's name or text, or the way that they are summed, needs a new version.
constexpr std::string_view kDigestVersion = "assay1";

}  // namespace

std::vector<DrawStream> StreamsOf(const Graphics& graphics, LevelSet levels) {
  constexpr size_t kNoStream = SIZE_MAX;
  std::vector<DrawStream> streams;
  std::vector<size_t> stream_of(graphics.contexts.size(), kNoStream);
  for (uint32_t ordinal = 0; ordinal < graphics.draws.size(); ++ordinal) {
    const Draw& draw = graphics.draws[ordinal];
    size_t& index = stream_of[draw.context.index];
    if (index == kNoStream) index = streams.size();
    DrawStream& stream = index == streams.size() ? streams.emplace_back() : streams[index];
    const auto part = [&](size_t level) { return levels[level] ? graphics.DigestOf(draw.levels.at(level)) : Digest{}; };
    stream.ordinals.push_back(ordinal);
    stream.keys.push_back(Digest::Of({part(0), part(1), part(2), part(3), part(4)}));
    stream.digest = Digest::Of({stream.digest, stream.keys.back()});
  }
  return streams;
}

std::string DigestText(std::span<const DrawStream> streams, Level level) {
  Digest sum;
  for (const DrawStream& stream : streams) sum += stream.digest;
  return fmt::format("{}-{}-{}", kDigestVersion, LevelName(level), sum.Hex());
}

Level LevelOfDigest(std::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), '-');
  const auto* const level = parts.size() == 3 ? std::ranges::find(kLevelNames, parts[1]) : kLevelNames.end();
  if (level == kLevelNames.end() || !parts[0].starts_with("assay") || parts[2].size() != Digest{}.Hex().size() ||
      parts[2].find_first_not_of("0123456789abcdef") != std::string::npos)
    throw Error(fmt::format("{} is not a digest as 'assay replay' prints it", Excerpt(text)));
  if (parts[0] != kDigestVersion)
    throw Error(fmt::format("the digest is of version {}, and this Assay makes {}", Excerpt(parts[0]), kDigestVersion));
  return static_cast<Level>(level - kLevelNames.begin());
}

std::vector<std::pair<const DrawStream*, const DrawStream*>> PairStreams(std::span<const DrawStream> a,
                                                                         std::span<const DrawStream> b) {
  static const DrawStream kEmpty;
  std::vector<std::pair<const DrawStream*, const DrawStream*>> pairs;
  std::vector<bool> is_a_paired(a.size());
  std::vector<bool> is_b_paired(b.size());
  using Likeness = Digest (*)(const DrawStream& stream, size_t index);
  constexpr std::array<Likeness, 4> kLikenesses = {
      [](const DrawStream& stream, size_t index) {
        return Digest::Of({stream.digest, {0, index}});
      },
      [](const DrawStream& stream, size_t /*index*/) { return stream.digest; },
      [](const DrawStream& stream, size_t /*index*/) { return stream.keys.front(); },
      [](const DrawStream& /*stream*/, size_t /*index*/) { return Digest{}; }};
  for (const Likeness likeness : kLikenesses) {
    absl::flat_hash_map<Digest, std::vector<size_t>> waiting;
    for (size_t index = b.size(); index-- > 0;) {
      if (!is_b_paired[index]) waiting[likeness(b[index], index)].push_back(index);
    }
    for (size_t index = 0; index < a.size(); ++index) {
      const auto found = waiting.find(likeness(a[index], index));
      if (is_a_paired[index] || found == waiting.end() || found->second.empty()) continue;
      pairs.emplace_back(&a[index], &b[found->second.back()]);
      is_a_paired[index] = is_b_paired[found->second.back()] = true;
      found->second.pop_back();
    }
  }
  for (size_t index = 0; index < std::max(a.size(), b.size()); ++index) {
    if (index < a.size() && !is_a_paired[index]) pairs.emplace_back(&a[index], &kEmpty);
    if (index < b.size() && !is_b_paired[index]) pairs.emplace_back(&kEmpty, &b[index]);
  }
  return pairs;
}

std::optional<std::string> WhyDrawsMayBeMissing(const Trace& trace) {
  using enum Code;
  for (const Code code :
       {kUnbalancedLedger, kCorruptCompression, kTruncated, kMalformed, kRecordUndecodable, kProducerLoss,
        kEventsDropped, kLostState, kUnreadableInput, kBadRecord, kBadTimestamp, kUnfinishedRecording}) {
    if (trace.ledger.findings.Count(code) > 0) return std::string(Describe(code).meaning);
  }
  return std::nullopt;
}

}  // namespace assay
