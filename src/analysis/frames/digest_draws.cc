#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "analysis/caveats.h"
#include "analysis/frames/coverage.h"
#include "analysis/frames/draw_keys.h"
#include "analysis/frames/frames.h"
#include "assay/error.h"
#include "base/units.h"

namespace assay {

Report DigestDraws(const Trace& trace, const ReplayOptions& options) {
  const std::string expected = absl::AsciiStrToLower(absl::StripAsciiWhitespace(options.expect.value_or("")));
  const Level level =
      options.expect ? LevelOfDigest(expected) : static_cast<Level>(options.level.value_or(ReplayLevel::kState));
  if (options.level && static_cast<Level>(*options.level) != level)
    throw Error(fmt::format("the digest is of level {}, so --level cannot be another", LevelName(level)));

  Report report = {.caveats = LossCaveats(trace), .main_table = "facts"};
  const size_t draws = trace.graphics.draws.size();
  // The digest of a part must never become a baseline.
  std::optional<std::string> flaw = WhyDrawsMayBeMissing(trace);
  if (draws == 0) flaw = trace.source.name + " has no draws";
  const std::string digest = DigestText(StreamsOf(trace.graphics, LevelsUpTo(level)), level);
  report.facts.AddCell("level", LevelName(level));
  report.facts.AddCell("draws", draws);
  report.facts.AddCell("frames", trace.graphics.frames.size());
  report.facts.AddCell("digest", flaw ? Value() : Value(digest));
  report.facts.AddCell("expected_digest", options.expect ? Value(expected) : Value());
  report.facts.AddCell("first_divergent_draw", {});
  const std::string covered = AddCoverage({&trace}, LevelsUpTo(level), report);
  if (flaw) {
    report.overview.push_back({"Verdict", "UNMEASURABLE", *flaw, Tone::kWarning});
    MarkUnmeasurable("there is no digest: " + *flaw, report);
    return report;
  }
  const bool differs = options.expect && digest != expected;
  report.verdict = differs ? Verdict::kDivergent : Verdict::kSame;
  if (differs) {
    report.overview.push_back(
        {"Verdict", "DIVERGENT", "to see where, give the capture behind that digest", Tone::kBad});
    report.overview.push_back({"Expected", expected});
  } else if (options.expect) {
    report.overview.push_back({"Verdict", "SAME", "the digest is as expected", Tone::kGood});
  }
  report.overview.push_back({"Digest", digest});
  report.overview.push_back(
      {.label = "Covers", .text = fmt::format("{} by their {}", Counted(draws, "draw"), covered)});
  return report;
}

}  // namespace assay
