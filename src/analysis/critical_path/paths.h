#pragma once

#include <cstdint>
#include <vector>

#include "analysis/critical_path/path_source.h"

namespace assay {

// A stretch of a path, on which one thing went on or was waited for.
struct PathPart {
  Subject subject;
  int64_t start;
  Int128 duration;
};

struct TimeOnPath {
  StringId name;
  bool is_wait;
  uint64_t parts;
  Int128 total;
};

// Adds up parts by name, in time that does not depend on how many names the trace has.
class PathTotals {
 public:
  explicit PathTotals(const PathNames& names) : names_(names), positions_(2 * (names.size() + 1)) {}

  void Add(const TimeOnPath& time);
  // The longest first. Leaves this empty.
  std::vector<TimeOnPath> Take();

 private:
  uint32_t& PositionOf(const TimeOnPath& time);

  const PathNames& names_;
  std::vector<uint32_t> positions_;  // From 1.
  std::vector<TimeOnPath> totals_;
};

struct Path {
  Int128 work = 0;
  Int128 wait = 0;
  uint64_t part_count = 0;
  std::vector<PathPart> parts;  // Those that were asked for, in the path's order.
  std::vector<TimeOnPath> names;
};

class PathWalker {
 public:
  PathWalker(const PathSource& source, const LongestChains& chains, PathNames& names);

  // Keeps the `most_parts` longest parts.
  Path Walk(const PathWindow& window, size_t most_parts);

 private:
  struct Numbered {
    PathPart part;
    uint64_t number;
  };

  void WalkWork(const PathWindow& window);
  void WalkTime(const PathWindow& window);
  // From the end of the path backwards.
  void Add(const Subject& subject, int64_t start, int64_t end);
  void Settle();
  void KeepLongest();

  const PathSource& source_;
  const LongestChains& chains_;
  StringId untraced_;
  StepBudget budget_;
  PathTotals totals_;
  Path path_;
  std::optional<PathPart> pending_;  // It may yet grow.
  size_t most_parts_ = 0;
  std::vector<Numbered> kept_;
  Int128 shortest_kept_ = -1;
};

}  // namespace assay
