#include "analysis/view/search.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <tuple>

#include "analysis/view/items.h"

namespace assay::view {
namespace {

using Position = std::tuple<int64_t, TrackKind, uint32_t>;

template <class Visitor>
void ForEachMatch(const Trace& trace, const NameMatcher& matcher, const Visitor& visit) {
  const bool takes_all = matcher.text().empty();
  for (const TrackKind kind : kTrackKinds) {
    WithItems(trace, kind, [&](const auto& items) {
      for (uint32_t row = 0; row < items.size(); ++row) {
        if (items.IsDrawn(row) && (takes_all || matcher(items.Name(row)))) visit(Position(items.Start(row), kind, row));
      }
    });
  }
}

}  // namespace

NameMatcher::NameMatcher(const Dictionary& dictionary, std::string_view text)
    : text_(text), matches_(text.empty() ? 0 : dictionary.string_count()) {
  const std::string wanted = absl::AsciiStrToLower(text_);
  std::string name;
  for (size_t index = 0; index < matches_.size(); ++index) {
    absl::AsciiStrToLower(&name.assign(dictionary[StringId::At(index)]));
    matches_[index] = name.find(wanted) != std::string::npos;
  }
}

Match FindNext(const Trace& trace, const NameMatcher& matcher, const SearchOptions& options) {
  if (matcher.text().empty()) return {};
  Position here(options.from, kTrackKinds.front(), 0);
  if (const std::optional<Item> item = options.after) {
    here = {WithItems(trace, item->kind, [&](const auto& items) { return items.Start(item->row); }), item->kind,
            item->row + (options.backwards ? 0 : 1)};
  }
  struct Side {
    uint64_t count = 0;
    Position first;
    Position last;
  };
  Side before;
  Side after;
  ForEachMatch(trace, matcher, [&](const Position& position) {
    Side& side = position < here ? before : after;
    if (side.count == 0 || position < side.first) side.first = position;
    if (side.count++ == 0 || position > side.last) side.last = position;
  });
  const uint64_t count = before.count + after.count;
  const auto match = [&](const Position& position, uint64_t rank) {
    return Match{Item{std::get<1>(position), std::get<2>(position)}, rank, count};
  };
  if (count == 0) return {};
  if (options.backwards) return before.count > 0 ? match(before.last, before.count) : match(after.last, count);
  return after.count > 0 ? match(after.first, before.count + 1) : match(before.first, 1);
}

std::vector<uint32_t> CountByTime(const Trace& trace, const NameMatcher& matcher, uint32_t parts) {
  std::vector<uint32_t> counts(parts);
  const int64_t start = trace.bounds.start;
  const int64_t end = trace.bounds.end;
  if (trace.bounds.empty()) return counts;
  const double scale = parts / std::max(static_cast<double>(Distance(start, end)), 1.0);
  ForEachMatch(trace, matcher, [&](const Position& position) {
    const auto offset = static_cast<double>(Distance(start, std::clamp(std::get<0>(position), start, end)));
    ++counts[std::min(static_cast<uint32_t>(offset * scale), parts - 1)];
  });
  return counts;
}

}  // namespace assay::view
