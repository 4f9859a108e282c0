#include "import/perf/sample_fields.h"

#include <utility>

#include "base/byte_reader.h"

namespace assay::perf {
namespace {

constexpr uint64_t kKnownSampleFields = (uint64_t{PERF_SAMPLE_WEIGHT_STRUCT} << 1) - 1;
constexpr uint64_t kBranchCounters = uint64_t{1} << 19;  // Newer than our kernel headers.

void ReadCounters(const Event& event, ByteReader& reader, SampleFields& fields) {
  const auto bytes_of = [&](uint64_t parts) {
    return 8 * static_cast<size_t>(std::popcount(event.read_format & parts));
  };
  const size_t times = bytes_of(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
  const bool is_group = (event.read_format & PERF_FORMAT_GROUP) != 0;
  const uint64_t count = is_group ? reader.U64() : 1;
  if (is_group) reader.Take(times);
  fields.counter_id_offset = 8 + (is_group ? 0 : times);
  fields.counter_stride = fields.counter_id_offset + bytes_of(PERF_FORMAT_ID | PERF_FORMAT_LOST);
  const std::string_view counters = reader.Take(count, fields.counter_stride);
  if ((event.read_format & PERF_FORMAT_ID) != 0) {
    fields.counters = counters;
  } else {
    fields.unused_bytes += static_cast<uint32_t>(counters.size());
  }
}

size_t TakeRegisters(uint64_t mask, ByteReader& reader) {
  const bool has_registers = reader.U64() != PERF_SAMPLE_REGS_ABI_NONE;
  return reader.Take(has_registers ? std::popcount(mask) : 0, 8).size();
}

void ReadUserState(const Event& event, ByteReader& reader, SampleFields& fields) {
  const char* const start = reader.rest().data();
  const size_t registers = event.Has(PERF_SAMPLE_REGS_USER) ? TakeRegisters(event.user_registers, reader) : 0;
  const std::string_view stack = reader.Take(event.Has(PERF_SAMPLE_STACK_USER) ? reader.U64() : 0);
  const uint64_t used = stack.empty() ? 0 : reader.U64();
  if (registers > 0 && !stack.empty() && used <= stack.size()) {
    fields.user_state = {start, stack.data() + used};
  } else {
    fields.unused_bytes += static_cast<uint32_t>(registers + stack.size());
  }
}

void ReadRareFields(const Event& event, ByteReader& reader, SampleFields& fields) {
  if (event.Has(PERF_SAMPLE_BRANCH_STACK)) {
    const uint64_t count = reader.U64();
    if ((event.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0) reader.U64();
    fields.branches = reader.Take(count, 24);
    if ((event.branch_sample_type & kBranchCounters) != 0) reader.Take(count, 8);
    if ((event.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) == 0)
      fields.unused_bytes += static_cast<uint32_t>(std::exchange(fields.branches, {}).size());
  }
  if (event.Has(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)) ReadUserState(event, reader, fields);
  if (event.Has(PERF_SAMPLE_WEIGHT_TYPE))
    fields.cost = reader.U64() & (event.Has(PERF_SAMPLE_WEIGHT) ? UINT64_MAX : UINT32_MAX);
  if (event.Has(PERF_SAMPLE_DATA_SRC)) fields.data_source = reader.U64();

  const size_t before = reader.rest().size();
  if (event.Has(PERF_SAMPLE_TRANSACTION)) reader.U64();
  if (event.Has(PERF_SAMPLE_REGS_INTR)) TakeRegisters(event.interrupt_registers, reader);
  if (event.Has(PERF_SAMPLE_PHYS_ADDR)) fields.physical_address = reader.U64();
  reader.Take(
      std::popcount(event.sample_type & (PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)),
      8);
  if (event.Has(PERF_SAMPLE_AUX)) reader.Take(reader.U64());
  if (event.Has(~kKnownSampleFields)) reader.Take(reader.rest().size());
  fields.unused_bytes +=
      static_cast<uint32_t>(before - reader.rest().size()) - (event.Has(PERF_SAMPLE_PHYS_ADDR) ? 8 : 0);
}

}  // namespace

// The order is not that of the bits.
bool SampleFields::Parse(const Event& event, std::string_view body, std::endian order) {
  constexpr uint64_t kCommonFields = PERF_SAMPLE_IDENTIFIER | (PERF_SAMPLE_BRANCH_STACK - 1);
  ByteReader reader(body, order);
  if (event.Has(PERF_SAMPLE_IDENTIFIER)) reader.U64();
  if (event.Has(PERF_SAMPLE_IP)) ip = reader.U64();
  if (event.Has(PERF_SAMPLE_TID)) {
    stamp.pid = reader.I32();
    stamp.tid = reader.I32();
  }
  if (event.Has(PERF_SAMPLE_TIME)) stamp.ts = reader.Read<int64_t>();
  if (event.Has(PERF_SAMPLE_ADDR)) address = reader.U64();
  if (event.Has(PERF_SAMPLE_ID)) reader.U64();
  if (event.Has(PERF_SAMPLE_STREAM_ID)) reader.U64();
  if (event.Has(PERF_SAMPLE_CPU)) {
    stamp.cpu = {reader.U32()};
    reader.U32();
  }
  period = event.Has(PERF_SAMPLE_PERIOD) ? reader.U64() : event.has_frequency || event.period == 0 ? 1 : event.period;
  if (event.Has(PERF_SAMPLE_READ)) ReadCounters(event, reader, *this);
  if (event.Has(PERF_SAMPLE_CALLCHAIN)) callchain = reader.Take(reader.U64(), 8);
  if (event.Has(PERF_SAMPLE_RAW)) raw = reader.Take(reader.U32());
  if (event.Has(~kCommonFields)) ReadRareFields(event, reader, *this);
  return reader.ok() && reader.rest().size() < 8;
}

}  // namespace assay::perf
