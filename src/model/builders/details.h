#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/memory.h"
#include "base/workers.h"
#include "model/builders/events.h"

namespace assay {

// The records that a row was made from.
struct OriginPair {
  uint64_t first;
  uint64_t second;
};

struct DetailSources {
  std::unique_ptr<Arena> storage;
  std::vector<std::span<const RecordDetail>> batches;  // In the order of the input; none is empty.
  ArgDecoder decoder;
  KeyDecoderMaker key_decoders;
  Column<uint64_t> slice_ends;  // Their begins are already in `SliceDetails::byte_offset`.
  std::vector<OriginPair> steps;
  std::vector<OriginPair> flows;
  std::vector<const std::string_view*> kept;  // The arguments of samples and kernel events.
};

// Gives slices their thread clocks, and slices, steps, flows, samples and kernel events their arguments.
void AttachDetails(DetailSources sources, const Workers& workers, Trace& trace);

}  // namespace assay
