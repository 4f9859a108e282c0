#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/critical_path/work_graph.h"
#include "analysis/selection.h"
#include "base/workers.h"

namespace assay {

// The trace's strings, and those that a path adds.
class PathNames {
 public:
  explicit PathNames(const Dictionary& dictionary) : dictionary_(dictionary) {}

  StringId Add(std::string_view text) {
    if (const std::optional<StringId> known = dictionary_.Find(text)) return *known;
    return StringId::At(dictionary_.string_count() + added_.Intern(text).index);
  }
  std::string_view operator[](StringId id) const {
    const bool is_added = id && id.index >= dictionary_.string_count();
    return is_added ? added_[StringId::At(id.index - dictionary_.string_count())] : dictionary_[id];
  }
  size_t size() const { return dictionary_.string_count() + added_.string_count(); }

 private:
  const Dictionary& dictionary_;
  Dictionary added_;
};

// What a node stands for.
struct Subject {
  StringId name;
  bool is_wait = false;
  ThreadId thread;
  SliceId slice;
  std::optional<uint64_t> seq;

  bool operator==(const Subject&) const = default;
};

// Something to find a path for.
struct PathWindow {
  StringId label;
  int64_t start;
  int64_t end;
  NodeId last;  // Where its path ends. Empty if nothing happened by then.
  SliceId slice;
};

// One kind of dependency, as a graph.
class PathSource {
 public:
  virtual ~PathSource() = default;

  virtual const WorkGraph& graph() const = 0;
  virtual LongestChains::Measure measure() const = 0;
  virtual Subject Describe(NodeId node) const = 0;
  // In order of time.
  virtual std::vector<PathWindow> Windows(const LongestChains& chains) const = 0;
  // What the graph lacks or assumes.
  virtual std::vector<std::string> Limits() const = 0;
};

struct PathScope {
  const Trace& trace;
  const Selection& selection;
  const Workers& workers;
  PathNames& names;
};

std::unique_ptr<PathSource> CauseSource(const PathScope& scope);
std::unique_ptr<PathSource> FlowSource(const PathScope& scope);
std::unique_ptr<PathSource> WakeupSource(const PathScope& scope);

// Overlapping windows each walk their own path, which could take the square of the trace's size.
class StepBudget {
 public:
  explicit StepBudget(const WorkGraph& graph) : left_(kFreeSteps + kPasses * graph.nodes.size()) {}

  // Throws Error when it is used up.
  void Spend() {
    if (left_-- == 0) Fail();
  }

 private:
  static constexpr uint64_t kFreeSteps = 50'000'000;
  static constexpr uint64_t kPasses = 8;
  [[noreturn]] static void Fail();

  uint64_t left_;
};

}  // namespace assay
