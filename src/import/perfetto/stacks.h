#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>
#include <tuple>
#include <vector>

#include "import/perfetto/sequence.h"

namespace assay::perfetto {

// Makes the trace's stacks from those of the sequences, with the names that a symbolizer has appended.
class Stacks {
 public:
  explicit Stacks(TraceBuilder& builder) : builder_(builder), trace_(builder.trace()) {}

  void AddModuleSymbols(std::string_view symbols, const Place& place);
  // For each stack of the sequence.
  std::vector<CallsiteId> Intern(const Sequence::Yield& yield);

 private:
  std::vector<FrameId> FramesOf(const RawFrame& raw);

  TraceBuilder& builder_;
  Trace& trace_;
  // By path, build id and address. From the innermost inlined function.
  absl::flat_hash_map<std::tuple<StringId, StringId, uint64_t>, std::vector<RawFrame>> symbols_;
  absl::flat_hash_map<MappingId, bool> is_reported_;
};

}  // namespace assay::perfetto
