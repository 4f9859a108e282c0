#include "analysis/frames/state_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/frames/common_subsequence.h"

namespace assay {
namespace {

void AddDifferences(DrawIn a, DrawIn b, Level level, std::vector<FieldDifference>& differences) {
  std::map<std::string, FieldDifference> fields;
  for (const StateField& field : FieldsOf(a.trace.graphics, a.trace.dictionary, a.draw[level]))
    fields[field.key].a = a.trace.dictionary[field.text];
  for (const StateField& field : FieldsOf(b.trace.graphics, b.trace.dictionary, b.draw[level]))
    fields[field.key].b = b.trace.dictionary[field.text];
  const auto first = std::ssize(differences);
  for (const auto& [key, values] : fields) {
    if (values.a != values.b) differences.push_back({level, key, values.a, values.b});
  }
  // Another function has other arguments, which say less than its name does.
  std::stable_partition(differences.begin() + first, differences.end(),
                        [](const FieldDifference& each) { return each.field == "function"; });
  if (std::ssize(differences) == first) differences.push_back({level, "bytes that are not text"});
}

std::vector<Digest> DigestsOf(std::span<const std::string_view> lines) {
  std::vector<Digest> digests;
  for (const std::string_view line : lines) digests.push_back(Digest::Of(line));
  return digests;
}

}  // namespace

std::vector<FieldDifference> DifferencesOf(DrawIn a, DrawIn b, LevelSet levels, bool first_level_only) {
  std::vector<FieldDifference> differences;
  for (size_t index = 0; index < levels.size() && (differences.empty() || !first_level_only); ++index) {
    const auto level = static_cast<Level>(index);
    if (levels[index] && a.trace.graphics.DigestOf(a.draw[level]) != b.trace.graphics.DigestOf(b.draw[level]))
      AddDifferences(a, b, level, differences);
  }
  return differences;
}

std::vector<std::string_view> LinesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

std::vector<std::string> TextDiff(std::string_view a, std::string_view b) {
  constexpr size_t kContext = 2;
  const std::vector<std::string_view> lines_a = LinesOf(a);
  const std::vector<std::string_view> lines_b = LinesOf(b);
  struct Row {
    char sign;
    Pairing at;
    bool is_shown = false;
  };
  std::vector<Row> rows;
  Pairing at;
  const auto differ_until = [&](size_t until_a, size_t until_b) {
    for (; at.a < until_a; ++at.a) rows.push_back({'-', at});
    for (; at.b < until_b; ++at.b) rows.push_back({'+', at});
  };
  for (const Pairing pair : CommonSubsequence(DigestsOf(lines_a), DigestsOf(lines_b))) {
    differ_until(pair.a, pair.b);
    rows.push_back({' ', pair});
    at = {pair.a + 1, pair.b + 1};
  }
  differ_until(lines_a.size(), lines_b.size());
  for (size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].sign == ' ') continue;
    for (size_t near = index - std::min(index, kContext); near < std::min(index + kContext + 1, rows.size()); ++near)
      rows[near].is_shown = true;
  }

  std::vector<std::string> diff;
  for (auto row = rows.begin(); (row = std::ranges::find(row, rows.end(), true, &Row::is_shown)) != rows.end();) {
    const auto last = std::ranges::find(row, rows.end(), false, &Row::is_shown);
    const auto range = [&](uint32_t first, char other) {
      const auto count = last - row - std::ranges::count(row, last, other, &Row::sign);
      return fmt::format("{},{}", first + (count > 0 ? 1 : 0), count);
    };
    diff.push_back(fmt::format("@@ -{} +{} @@", range(row->at.a, '+'), range(row->at.b, '-')));
    for (; row != last; ++row)
      diff.push_back(fmt::format("{}{}", row->sign, row->sign == '+' ? lines_b[row->at.b] : lines_a[row->at.a]));
  }
  if (diff.empty() && a != b) diff.emplace_back("\\ Only one ends in a newline");
  return diff;
}

}  // namespace assay
