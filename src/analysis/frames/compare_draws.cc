#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/caveats.h"
#include "analysis/frames/coverage.h"
#include "analysis/frames/draw_cells.h"
#include "analysis/frames/draw_edits.h"
#include "analysis/frames/draw_keys.h"
#include "analysis/frames/frames.h"
#include "analysis/frames/state_diff.h"
#include "assay/error.h"
#include "base/text.h"
#include "base/units.h"

namespace assay {
namespace {

constexpr size_t kShownValueWidth = 60;
constexpr size_t kShownDiffLines = 40;

using Ordinal = std::optional<uint32_t>;

// A draw of each capture, or of one.
struct DrawPair {
  Ordinal a;
  Ordinal b;

  uint32_t earliest() const { return std::min(a.value_or(UINT32_MAX), b.value_or(UINT32_MAX)); }
};

struct CaptureSide {
  CaptureSide(const Trace& capture, LevelSet levels)
      : trace(capture), streams(StreamsOf(capture.graphics, levels)), flaw(WhyDrawsMayBeMissing(capture)) {}

  const Draw* At(Ordinal ordinal) const { return ordinal ? &trace.graphics.draws[*ordinal] : nullptr; }
  // Whether that draw, or the lack of one, is what the program did.
  bool IsCertain(Ordinal ordinal) const { return ordinal ? !At(ordinal)->follows_loss : !flaw; }
  Value CallOf(Ordinal ordinal) const { return ordinal ? KnownCell(At(ordinal)->call) : Value(); }

  std::vector<Digest> CallKeys(const DrawStream& stream) const {
    std::vector<Digest> keys;
    keys.reserve(stream.ordinals.size());
    for (const uint32_t ordinal : stream.ordinals)
      keys.push_back(trace.graphics.DigestOf((*At(ordinal))[Level::kCall]));
    return keys;
  }

  const Trace& trace;
  std::vector<DrawStream> streams;
  std::optional<std::string> flaw;
};

Ordinal OrdinalIn(const DrawStream& stream, std::optional<size_t> place) {
  return place && *place < stream.ordinals.size() ? Ordinal(stream.ordinals[*place]) : std::nullopt;
}

bool HasLines(const FieldDifference& difference) {
  return difference.a.value_or("").find('\n') != std::string_view::npos ||
         difference.b.value_or("").find('\n') != std::string_view::npos;
}

std::string ShownValue(const FieldDifference& difference, std::optional<std::string_view> value) {
  if (!value) return difference.level == Level::kShader || difference.level == Level::kResource ? "unbound" : "not set";
  return HasLines(difference) ? Counted(LinesOf(*value).size(), "line") : Shorten(Printable(*value), kShownValueWidth);
}

std::string DescribeDifference(const FieldDifference& difference) {
  if (!difference.a && !difference.b)
    return fmt::format("the {} level has other {}", LevelName(difference.level), difference.field);
  const std::string name = difference.level == Level::kShader    ? fmt::format("the {} shader", difference.field)
                           : difference.level == Level::kUniform ? "uniform " + difference.field
                                                                 : difference.field;
  if (HasLines(difference) && difference.a && difference.b) return name + " differs";
  return fmt::format("{} is {} in A and {} in B", name, ShownValue(difference, difference.a),
                     ShownValue(difference, difference.b));
}

class DrawComparison {
 public:
  DrawComparison(const Trace& a, const Trace& b, const ReplayOptions& options)
      : level_(static_cast<Level>(options.level.value_or(ReplayLevel::kState))),
        // What only one side could see would differ everywhere, and mean nothing.
        levels_(LevelsUpTo(level_) & ~(BlindLevels(a) ^ BlindLevels(b))),
        limit_(options.limit),
        a_(a, levels_),
        b_(b, levels_),
        pairs_(PairStreams(a_.streams, b_.streams)) {}

  Report Run() && {
    const std::optional<DrawPair> first = FirstDivergence();
    const std::optional<std::string> doubt = Doubt();
    report_.verdict = first ? Verdict::kDivergent : doubt ? Verdict::kUnmeasurable : Verdict::kSame;
    AddLosses("A", a_);
    AddLosses("B", b_);
    AddTotals();
    AddDivergence(first);
    AddEdits(first.has_value());
    const std::string covered = AddCoverage({&a_.trace, &b_.trace}, LevelsUpTo(level_), report_);
    if (first) return std::move(report_);
    if (doubt) {
      report_.overview.insert(report_.overview.begin(), {"Verdict", "UNMEASURABLE", *doubt, Tone::kWarning});
      MarkUnmeasurable(*doubt, report_);
    } else {
      const std::string draws = Counted(a_.trace.graphics.draws.size(), "draw");
      report_.overview.insert(report_.overview.begin(),
                              {"Verdict", "SAME", fmt::format("{}, by their {}", draws, covered), Tone::kGood});
      NoteWhatElseDiffers();
    }
    return std::move(report_);
  }

 private:
  std::optional<DrawPair> FirstDivergence() const {
    if (a_.streams.empty() || b_.streams.empty()) return std::nullopt;
    std::optional<DrawPair> first;
    for (const auto& [a, b] : pairs_) {
      const auto place = static_cast<size_t>(std::ranges::mismatch(a->keys, b->keys).in1 - a->keys.begin());
      const DrawPair pair = {OrdinalIn(*a, place), OrdinalIn(*b, place)};
      if ((pair.a || pair.b) && a_.IsCertain(pair.a) && b_.IsCertain(pair.b) &&
          (!first || pair.earliest() < first->earliest()))
        first = pair;
    }
    return first;
  }

  std::optional<std::string> Doubt() const {
    if (a_.streams.empty() && b_.streams.empty()) return "neither capture has draws";
    for (const CaptureSide* const side : {&a_, &b_}) {
      if (side->streams.empty()) return side->trace.source.name + " has no draws";
    }
    for (const CaptureSide* const side : {&a_, &b_}) {
      if (side->flaw)
        return fmt::format("the draws agree as far as {} is whole, but {}", side->trace.source.name, *side->flaw);
    }
    return std::nullopt;
  }

  void AddLosses(std::string_view name, const CaptureSide& side) {
    Report own = WithSource(side.trace, {.caveats = LossCaveats(side.trace)});
    for (const Finding& finding : side.trace.ledger.findings.all()) {
      if (finding.code == Code::kIncompleteCall) own.caveats.push_back(AsCaveat(finding));
    }
    for (const Caveat& caveat : own.caveats)
      report_.caveats.push_back({caveat.kind, fmt::format("{}: {}", name, caveat.text)});
  }

  void AddTotals() {
    report_.facts.AddCell("level", LevelName(level_));
    for (const auto& [name, suffix, side] : {std::tuple("A", "", &a_), std::tuple("B", "_b", &b_)}) {
      const Graphics& graphics = side->trace.graphics;
      const std::string digest = levels_ == LevelsUpTo(level_)
                                     ? DigestText(side->streams, level_)
                                     : DigestText(StreamsOf(graphics, LevelsUpTo(level_)), level_);
      report_.facts.AddCell(fmt::format("draws{}", suffix), graphics.draws.size());
      report_.facts.AddCell(fmt::format("frames{}", suffix), graphics.frames.size());
      report_.facts.AddCell(fmt::format("digest{}", suffix), side->flaw || side->streams.empty() ? Value() : digest);
      report_.overview.push_back(
          {name, side->trace.source.name,
           fmt::format("{} in {}", Counted(graphics.draws.size(), "draw"), Counted(graphics.frames.size(), "frame"))});
    }
  }

  std::vector<FieldDifference> Differences(DrawPair pair, bool first_level_only) const {
    if (pair.a && pair.b)
      return DifferencesOf({a_.trace, *a_.At(pair.a)}, {b_.trace, *b_.At(pair.b)}, levels_, first_level_only);
    if (!pair.a && !pair.b) return {};
    const auto function = [](const CaptureSide& side, Ordinal ordinal) {
      return ordinal ? std::optional(side.trace.dictionary[side.At(ordinal)->function]) : std::nullopt;
    };
    return {{Level::kCall, "function", function(a_, pair.a), function(b_, pair.b)}};
  }

  DrawIn ShownDraw(DrawPair pair) const {
    return pair.a ? DrawIn{a_.trace, *a_.At(pair.a)} : DrawIn{b_.trace, *b_.At(pair.b)};
  }

  void AddDivergence(std::optional<DrawPair> first) {
    const DrawPair pair = first.value_or(DrawPair{});
    const std::vector<FieldDifference> differences = Differences(pair, false);
    const FieldDifference field = first ? differences.front() : FieldDifference{};
    const std::vector<std::string> diff =
        HasLines(field) && field.a && field.b ? TextDiff(*field.a, *field.b) : std::vector<std::string>();
    const std::string whole_diff = fmt::format("{}\n", fmt::join(diff, "\n"));
    Table& facts = report_.facts;
    facts.AddCell("first_divergent_draw", first ? Value(pair.earliest()) : Value());
    facts.AddCell("divergent_level", first ? Value(LevelName(field.level)) : Value());
    facts.AddCell("frame", first ? Value(ShownDraw(pair).draw.frame) : Value());
    facts.AddCell("markers", first ? TextCell(ShownDraw(pair).trace, ShownDraw(pair).draw.markers) : Value());
    facts.AddCell("draw_a", OrNull(pair.a));
    facts.AddCell("draw_b", OrNull(pair.b));
    facts.AddCell("call_a", a_.CallOf(pair.a));
    facts.AddCell("call_b", b_.CallOf(pair.b));
    facts.AddCell("field", first ? Value(field.field) : Value());
    facts.AddCell("value_a", OrNull(field.a));
    facts.AddCell("value_b", OrNull(field.b));
    facts.AddCell("text_diff", diff.empty() ? Value() : Value(whole_diff));
    AddFields(differences);
    if (!first) return;

    const std::string what =
        pair.a && pair.b ? DescribeDifference(field) : fmt::format("only {} has it", pair.a ? "A" : "B");
    report_.overview.insert(report_.overview.begin(),
                            {"Verdict", "DIVERGENT",
                             fmt::format("at draw {} ({}{}): {}", pair.earliest(),
                                         PlaceOf(ShownDraw(pair).trace, ShownDraw(pair).draw), CallsOf(pair), what),
                             Tone::kBad});
    if (!diff.empty()) report_.overview.push_back({});
    for (const std::string& line : std::span(diff).first(std::min(diff.size(), kShownDiffLines)))
      report_.overview.push_back({.lead = line,
                                  .tone = line[0] == '-'   ? Tone::kBad
                                          : line[0] == '+' ? Tone::kGood
                                                           : Tone::kPlain});
    if (diff.size() > kShownDiffLines) report_.overview.push_back({.text = "(--format json has the rest)"});
  }

  std::string CallsOf(DrawPair pair) const {
    std::vector<int64_t> calls;
    for (const Draw* const draw : {a_.At(pair.a), b_.At(pair.b)}) {
      if (draw != nullptr && draw->call != kUnknownTime) calls.push_back(draw->call);
    }
    return calls.empty() ? "" : fmt::format(", call{} {}", calls.size() > 1 ? "s" : "", fmt::join(calls, " and "));
  }

  void AddFields(std::span<const FieldDifference> differences) {
    Table all("fields", {{"level"}, {"field"}, {"value_a"}, {"value_b"}});
    Table shown("", {{"level", "Level", Style::kText},
                     {"field", "Field", Style::kText},
                     {"a", "A", Style::kText},
                     {"b", "B", Style::kText}});
    shown.title = "All that differs in that draw";
    for (const FieldDifference& each : differences) {
      all.AddRow({LevelName(each.level), each.field, OrNull(each.a), OrNull(each.b)});
      if (differences.size() > 1 && (limit_ == 0 || shown.size() < limit_))
        shown.AddRow({LevelName(each.level), each.field, ShownValue(each, each.a), ShownValue(each, each.b)});
    }
    if (shown.size() > 0 && shown.size() < all.size()) shown.footer = fmt::format("of {}; see --limit", all.size());
    report_.tables.push_back(std::move(all));
    if (shown.size() > 0) report_.tables.push_back(std::move(shown));
  }

  struct EditRun {
    DrawEdit::Kind kind;
    DrawPair first;
    uint32_t draws = 1;
  };

  std::vector<EditRun> EditRuns() const {
    std::vector<EditRun> runs;
    for (const auto& [a, b] : pairs_) {
      if (a->digest == b->digest) continue;
      std::optional<DrawEdit> next;  // The edit that would go on with the last run.
      for (const DrawEdit& edit : EditsBetween({a->keys, a_.CallKeys(*a)}, {b->keys, b_.CallKeys(*b)})) {
        const bool goes_on = next && next->kind == edit.kind && next->a == edit.a && next->b == edit.b;
        goes_on ? void(++runs.back().draws)
                : runs.push_back({edit.kind, {OrdinalIn(*a, edit.a), OrdinalIn(*b, edit.b)}});
        next = {edit.kind, edit.a ? Ordinal(*edit.a + 1) : edit.a, edit.b ? Ordinal(*edit.b + 1) : edit.b};
      }
    }
    std::ranges::stable_sort(runs, {}, [](const EditRun& run) { return run.first.earliest(); });
    return runs;
  }

  void AddEdits(bool diverges) {
    Table table("rows", {{"change", "Change", Style::kText},
                         {"draws", "Draws", Style::kCount},
                         {"draw_a", "In A", Style::kText},
                         {"draw_b", "In B", Style::kText},
                         {"call_a"},
                         {"call_b"},
                         {"frame", "Frame", Style::kText},
                         {"markers", "Markers", Style::kText},
                         {"function", "Function", Style::kText},
                         {"level"},
                         {"field", "First field", Style::kText}});
    const std::vector<EditRun> runs = diverges ? EditRuns() : std::vector<EditRun>();
    std::array<uint64_t, 4> totals{};
    for (const auto& [kind, first, draws] : runs) {
      totals.at(static_cast<size_t>(kind)) += draws;
      if (limit_ > 0 && table.size() == limit_) continue;
      const auto [trace, draw] = ShownDraw(first);
      const std::vector<FieldDifference> fields =
          Differences(kind == DrawEdit::Kind::kChanged ? first : DrawPair{}, true);
      table.AddRow({KindName(kind), draws, OrNull(first.a), OrNull(first.b), a_.CallOf(first.a), b_.CallOf(first.b),
                    draw.frame, TextCell(trace, draw.markers), TextCell(trace, draw.function),
                    fields.empty() ? Value() : Value(LevelName(fields[0].level)),
                    fields.empty() ? Value() : Value(fields[0].field)});
    }
    std::vector<std::string> parts;
    for (size_t kind = 0; kind < totals.size(); ++kind) {
      const std::string_view name = KindName(static_cast<DrawEdit::Kind>(kind));
      report_.facts.AddCell(fmt::format("counts.{}", name),
                            report_.verdict == Verdict::kUnmeasurable ? Value() : Value(totals.at(kind)));
      if (totals.at(kind) > 0) parts.push_back(fmt::format("{} {}", FormatCount(totals.at(kind)), name));
    }
    table.title = fmt::format("From A to B: {}", fmt::join(parts, ", "));
    if (runs.size() > table.size())
      table.footer = fmt::format("the first {} of {} runs; see --limit", table.size(), FormatCount(runs.size()));
    report_.tables.push_back(std::move(table));
  }

  void NoteWhatElseDiffers() {
    const auto note = [&](std::string text) { report_.caveats.push_back({Caveat::Kind::kScope, std::move(text)}); };
    if (std::ranges::any_of(pairs_, [](const auto& pair) { return pair.first->ordinals != pair.second->ordinals; })) {
      note("each context's draws are the same, but the contexts take their turns in another order");
    } else if (a_.trace.graphics.frames.size() != b_.trace.graphics.frames.size() ||
               !std::ranges::equal(a_.trace.graphics.draws, b_.trace.graphics.draws, {}, &Draw::frame, &Draw::frame)) {
      note("the draws are the same, but the frames are not");
    }
  }

  Level level_;
  LevelSet levels_;
  size_t limit_;
  CaptureSide a_;
  CaptureSide b_;
  std::vector<std::pair<const DrawStream*, const DrawStream*>> pairs_;
  Report report_;
};

}  // namespace

Report CompareDraws(const Trace& a, const Trace& b, const ReplayOptions& options) {
  if (options.expect) throw Error("--expect is for one capture");
  return DrawComparison(a, b, options).Run();
}

}  // namespace assay
