#include "model/builders/timeline_rows.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay {

std::string TimelineRows::Describe(LabelId label) const {
  const std::string_view name = trace.dictionary[trace.dictionary[label].name];
  const std::string what = name.empty() ? "an unnamed event" : Excerpt(name);
  if (timeline().thread) return fmt::format("{} on {}", what, Excerpt(trace.Describe(timeline().thread)));
  return timeline().kind == TimelineKind::kAsync ? what + " (async)" : what;
}

absl::flat_hash_map<uint64_t, SliceId> TimelineRows::SlicesByOrigin() const {
  absl::flat_hash_map<uint64_t, SliceId> by_origin(origins.size());
  for (const std::span<const uint64_t> column : {origins, end_origins}) {
    for (size_t index = 0; index < column.size(); ++index)
      by_origin[column[index]] = SliceId::At(range().first + index);
  }
  return by_origin;
}

}  // namespace assay
