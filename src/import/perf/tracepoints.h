#pragma once

#include <absl/container/node_hash_map.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/arguments.h"

namespace assay::perf {

struct TracepointField {
  // Nothing if the record is too short.
  std::optional<int64_t> Integer(std::string_view raw, std::endian order) const;

  std::string name;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t element_size = 0;  // 0 unless it is an array.
  bool is_signed = false;
  bool is_text = false;
  bool is_located = false;   // It holds the offset and size of its data.
  bool is_relative = false;  // That offset counts from the field's end.
};

// The layout of one tracepoint's records.
struct Tracepoint {
  const TracepointField* Find(std::string_view field) const;
  void Decode(std::string_view raw, std::endian order, ArgSink& sink) const;
  // The letters that this kernel prints for the bits of a task's state, such as "S" or "R+".
  std::string StateLetters(uint64_t state) const;

  std::string name;  // "sched:sched_switch"
  std::vector<TracepointField> fields;
  std::vector<std::pair<uint64_t, char>> state_letters;
};

// By id, which is the `config` of their events.
using Tracepoints = absl::node_hash_map<uint64_t, Tracepoint>;

// Reads the kernel's format files from a recording's tracing data. False if they end early or cannot be parsed.
bool ReadTracepoints(std::string_view tracing_data, Tracepoints& tracepoints);

}  // namespace assay::perf
