#include "analysis/frames/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/units.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, kLevelNames.size()> kLevelContents = {"calls", "shaders", "uniforms",
                                                                             "resources", "state"};

void AddUnmodelled(std::initializer_list<const Trace*> traces, Report& report) {
  std::map<std::string_view, uint64_t> by_name;
  uint64_t total = 0;
  for (const Trace* const trace : traces) {
    for (const CallCount& count : trace->graphics.calls) {
      if (count.effect != CallEffect::kUnmodelled) continue;
      by_name[trace->dictionary[count.function]] += count.calls;
      total += count.calls;
    }
  }
  std::vector<std::pair<std::string_view, uint64_t>> functions(by_name.begin(), by_name.end());
  std::ranges::stable_sort(functions, std::greater(), [](const auto& each) { return each.second; });
  constexpr size_t kMostNamed = 8;
  Table table("unmodelled", {{"function"}, {"calls"}});
  std::vector<std::string> names;
  for (const auto& [function, calls] : functions) {
    table.AddRow({function, calls});
    if (names.size() < kMostNamed) names.push_back(fmt::format("{} ×{}", function, FormatCount(calls)));
  }
  report.tables.push_back(std::move(table));
  if (functions.size() > kMostNamed) names.push_back(fmt::format("and {} more", functions.size() - kMostNamed));
  if (total == 0) return;
  report.caveats.push_back({Caveat::Kind::kScope, fmt::format("does not cover {} whose effect is not modelled: {}",
                                                              Counted(total, "call"), fmt::join(names, ", "))});
}

}  // namespace

LevelSet BlindLevels(const Trace& trace) {
  LevelSet blind;
  for (const StateGap& gap : trace.graphics.gaps) {
    if (gap.is_total) blind.set(static_cast<size_t>(gap.level));
  }
  return blind;
}

std::string AddCoverage(std::initializer_list<const Trace*> traces, LevelSet levels, Report& report) {
  Table table("coverage", {{"level"}, {"covered"}, {"gaps"}});
  std::vector<std::string> covered;
  for (size_t level = 0; level < levels.size() && (levels >> level).any(); ++level) {
    std::set<std::string_view> gaps;
    bool is_blind = false;
    for (const Trace* const trace : traces) {
      is_blind |= BlindLevels(*trace)[level];
      for (const StateGap& gap : trace->graphics.gaps) {
        if (static_cast<size_t>(gap.level) == level) gaps.insert(trace->dictionary[gap.what]);
      }
    }
    const std::string missing = fmt::to_string(fmt::join(gaps, "; "));
    const std::string_view extent = is_blind ? "no" : gaps.empty() ? "yes" : "partly";
    table.AddRow({kLevelNames.at(level), extent, gaps.empty() ? Value() : Value(missing)});
    if (!is_blind) covered.push_back(fmt::format("{}{}", kLevelContents.at(level), gaps.empty() ? "" : " (in part)"));
    if (gaps.empty()) continue;
    report.caveats.push_back(
        {Caveat::Kind::kScope, fmt::format("level {} does not cover {}", kLevelNames.at(level), missing)});
  }
  report.tables.push_back(std::move(table));
  AddUnmodelled(traces, report);
  return fmt::to_string(fmt::join(covered, ", "));
}

}  // namespace assay
