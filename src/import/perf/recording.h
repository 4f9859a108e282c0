#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/memory.h"
#include "base/seekable_file.h"
#include "import/perf/call_chains.h"
#include "import/perf/events.h"
#include "import/perf/features.h"
#include "import/perf/hardware/aux_records.h"
#include "import/perf/mapped_files.h"

namespace assay::perf {

// A sample whose addresses are still numbers.
struct RawSample {
  int64_t ts;
  int64_t turn;
  int64_t weight;
  uint64_t ip;
  int32_t pid = kNoTask;
  int32_t tid = kNoTask;
  CpuId cpu;
  ChainId callers;
  uint32_t event;
  ArgSetId arguments;
  SpeRecordId spe;
  Mode mode;
  bool has_ip = true;
  bool is_whole_function = false;  // It stands for all of the function that holds `ip`.
};

// Registers and a copy of the stack, to be unwound once the address spaces are known.
struct UserState {
  RawSample* sample;
  FileRange bytes;
};

struct TaskRecord {
  enum class Kind : uint8_t { kFork, kAlreadyRunning, kExit, kRename, kExec, kMap, kKernelMap };

  Kind kind;
  int64_t ts;
  int64_t turn;
  int32_t pid = kNoTask;
  int32_t tid = kNoTask;
  int32_t parent_pid = kNoTask;
  int32_t parent_tid = kNoTask;
  StringId name;
  Map map;  // With no file, it only takes away the code that was there.
};

struct SchedRecord {
  // The first two are switch records, which have the better times. The tracepoint adds the state and the priority.
  enum class Kind : uint8_t { kIn, kOut, kTracepoint, kWake, kExec, kExit, kGap };

  Kind kind;
  int64_t ts;
  CpuId cpu;
  int32_t pid = kNoTask;
  int32_t tid = kNoTask;
  int32_t other_tid = kNoTask;  // The one that runs next, or is woken.
  int32_t other_priority = 0;
  StringId state;
  bool is_in_interrupt = false;
};

// What one pass over the records gathers. Records are written one CPU's buffer at a time, so nothing can be resolved
// until all of them are in.
struct Recording {
  explicit Recording(std::endian order) : order(order), events(order), features(order) {}

  std::endian order;
  Events events;
  Features features;

  RowQueue<RawSample> samples;
  CallChains chains;
  std::vector<UserState> user_states;
  std::shared_ptr<SeekableFile> spill;  // For the user states that came out of compressed records.

  MappedFiles files;
  std::vector<TaskRecord> tasks;
  std::vector<SchedRecord> sched;
  bool has_switch_records = false;
  bool has_cpu_wide_switches = false;
  AuxRecords aux;
};

}  // namespace assay::perf
