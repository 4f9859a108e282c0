#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "analysis/cpu_time.h"
#include "analysis/distribution.h"
#include "analysis/selection.h"

// The parts of the report on scheduling.
namespace assay {

// What a row is about: one thread, or all of one name and role.
struct TaskGroups {
  TaskGroups(const Trace& trace, bool by_thread);

  const std::string& NameOf(ThreadId thread) const { return names[of_thread[thread.index]]; }

  std::vector<uint32_t> of_thread;
  std::vector<std::string> names;
};

struct SchedScope {
  // Whether the filter's names let it through. Without one, only if there are none.
  bool Includes(ObjectId object) const { return object ? objects[object.index] : !selection.has_names(); }

  const Trace& trace;
  const Selection& selection;
  TaskGroups groups;
  std::vector<bool> objects;
  size_t limit;
};

// What the instances of one group of threads measure.
struct TaskTiming {
  enum Measure : uint8_t { kExecution, kResponse, kStartup, kPeriod, kStartPeriod, kMeasures };

  uint64_t instances = 0;
  uint64_t left_out = 0;
  std::array<Distribution::Figures, kMeasures> figures;
};
std::vector<TaskTiming> TimeTasks(const SchedScope& scope);

// The table "rows", and then its timings again as tables for people.
std::vector<Table> TaskTables(const SchedScope& scope, const CpuTime& time, const std::vector<TaskTiming>& timings,
                              Report& report);
void AddInversions(const SchedScope& scope, Report& report);
void AddBlocking(const SchedScope& scope, Report& report);
void AddResources(const SchedScope& scope, Report& report);

}  // namespace assay
