#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/critical_path/paths.h"
#include "assay/report.h"

namespace assay {

// Gathers the paths of a report, in order of time.
class PathTables {
 public:
  PathTables(const Trace& trace, const PathNames& names, bool has_seqs, size_t limit);

  // `is_shown` if text is to give its chain.
  void Add(const PathWindow& window, const Path& path, bool is_shown);
  // `names` and `epochs` are those of all paths, listed or not.
  void MoveInto(Report& report, std::span<const TimeOnPath> names, size_t epochs) &&;

 private:
  struct ThreadCells {
    std::string name;
    Value id;
  };

  Value NameOf(StringId name) const { return name ? Value(names_[name]) : Value(); }
  const ThreadCells& CellsOf(ThreadId thread);
  void AddChain(const PathWindow& window, const Path& path);

  const Trace& trace_;
  const PathNames& names_;
  bool has_seqs_;
  size_t limit_;
  Table epochs_;
  Table nodes_;
  Table epoch_names_;
  std::vector<Table> chains_;
  std::vector<ThreadCells> threads_;
};

}  // namespace assay
