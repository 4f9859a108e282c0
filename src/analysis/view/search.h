#pragma once

#include <string>
#include <vector>

#include "assay/view.h"
#include "model/trace.h"

namespace assay::view {

// The names that hold a text, in any case.
class NameMatcher {
 public:
  NameMatcher(const Dictionary& dictionary, std::string_view text);

  const std::string& text() const { return text_; }
  bool operator()(StringId name) const { return name.index < matches_.size() && matches_[name.index]; }

 private:
  std::string text_;
  std::vector<bool> matches_;
};

Match FindNext(const Trace& trace, const NameMatcher& matcher, const SearchOptions& options);

// How many items start in each of `parts`. With a text, only those that match.
std::vector<uint32_t> CountByTime(const Trace& trace, const NameMatcher& matcher, uint32_t parts);

}  // namespace assay::view
