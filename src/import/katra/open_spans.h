#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace assay::katra {

struct OpenSpan {
  uint64_t id;
  uint64_t offset;
  uint64_t record;
  uint32_t event;
};

// The spans that one thread has open. They need not nest, and an id may be opened again: an end closes the newest.
class OpenSpans {
 public:
  void Open(const OpenSpan& span) {
    if (newest_.size() == kMostNewest) {
      for (const OpenSpan& each : newest_) older_[each.id].push_back(each);
      newest_.clear();
    }
    newest_.push_back(span);
  }

  std::optional<OpenSpan> Close(uint64_t id) {
    for (auto at = newest_.end(); at != newest_.begin();) {
      if ((--at)->id != id) continue;
      const OpenSpan span = *at;
      newest_.erase(at);
      return span;
    }
    const auto found = older_.find(id);
    if (found == older_.end()) return std::nullopt;
    const OpenSpan span = found->second.back();
    found->second.pop_back();
    if (found->second.empty()) older_.erase(found);
    return span;
  }

  // In no order.
  void AppendTo(std::vector<OpenSpan>& spans) const {
    spans.insert(spans.end(), newest_.begin(), newest_.end());
    for (const auto& [id, same] : older_) spans.insert(spans.end(), same.begin(), same.end());
  }

 private:
  // Nearly every end is for one of the last few begins, which are searched without hashing.
  static constexpr size_t kMostNewest = 16;

  std::vector<OpenSpan> newest_;
  absl::flat_hash_map<uint64_t, std::vector<OpenSpan>> older_;
};

}  // namespace assay::katra
