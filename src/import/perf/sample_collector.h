#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "import/perf/recording.h"
#include "import/perf/sample_fields.h"
#include "model/builders/trace_builder.h"

namespace assay::perf {

// Keeps what later stages need from each SAMPLE record.
class SampleCollector {
 public:
  SampleCollector(Recording& recording, TraceBuilder& builder) : recording_(recording), builder_(builder) {}

  Outcome Add(const Record& record, uint32_t event, const SampleFields& fields);

  // For the arguments that were kept. To be called last, as it takes the recording's tracepoints.
  ArgDecoder TakeArgDecoder();

 private:
  // How one tracepoint bears on scheduling.
  struct SchedFields {
    const Tracepoint* tracepoint = nullptr;
    const TracepointField* woken = nullptr;
    const TracepointField* previous = nullptr;
    const TracepointField* state = nullptr;
    const TracepointField* next = nullptr;
    const TracepointField* next_priority = nullptr;
  };

  void ReadCallers(const SampleFields& fields, RawSample& sample);
  void ReadUnusualCallers(const SampleFields& fields, RawSample& sample);
  Outcome AddCounters(const SampleFields& fields, RawSample sample, const FileRange& user_state);
  void Push(const RawSample& sample, const FileRange& user_state);
  FileRange Keep(const Record& record, std::string_view part);
  const SchedFields& SchedFieldsOf(const Event& event);
  void AddSchedRecord(const SchedFields& layout, const SampleFields& fields);
  ArgSetId KeepArguments(const Event& event, const SampleFields& fields);

  Recording& recording_;
  TraceBuilder& builder_;
  std::vector<uint64_t> scratch_chain_;
  std::string scratch_arguments_;
  absl::flat_hash_map<std::pair<uint64_t, int32_t>, uint64_t> counter_values_;
  absl::flat_hash_map<uint64_t, SchedFields> sched_fields_;
  absl::flat_hash_map<int64_t, StringId> state_names_;
};

}  // namespace assay::perf
