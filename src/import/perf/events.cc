#include "import/perf/events.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/byte_reader.h"

namespace assay::perf {
namespace {

constexpr uint64_t kTrailerFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                    PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

size_t BytesOf(uint64_t fields) { return 8 * static_cast<size_t>(std::popcount(fields)); }

}  // namespace

Event Event::Parse(std::string_view attr, std::endian order) {
  enum Flag : uint8_t {
    kInherit = 1,
    kExcludeKernel = 5,
    kFrequency = 10,
    kSampleIdAll = 18,
    kContextSwitch = 26,
    kWriteBackward = 27
  };
  std::array<char, PERF_ATTR_SIZE_VER4> padded{};
  attr.copy(padded.data(), padded.size());
  ByteReader reader({padded.data(), padded.size()}, order);
  Event event;
  event.type = reader.U32();
  reader.U32();
  event.config = reader.U64();
  event.period = reader.U64();
  event.sample_type = reader.U64();
  event.read_format = reader.U64();
  // A bit-field, which big-endian compilers fill from the top of each byte.
  const auto flag = [bits = reader.Take(8), order](Flag number) {
    return (bits[number / 8] >> (order == std::endian::big ? 7 - number % 8 : number % 8) & 1) != 0;
  };
  event.is_inherited = flag(kInherit);
  event.excludes_kernel = flag(kExcludeKernel);
  event.has_frequency = flag(kFrequency);
  event.has_trailers = flag(kSampleIdAll);
  event.records_switches = flag(kContextSwitch);
  event.overwrites = flag(kWriteBackward);
  reader.Take(24);  // The wake-up mark, and breakpoints.
  event.branch_sample_type = reader.U64();
  event.user_registers = reader.U64();
  reader.Take(8);  // The size of a stack copy, which each sample repeats, and the clock.
  event.interrupt_registers = reader.U64();
  return event;
}

std::optional<int64_t> Event::Interval() const {
  constexpr uint64_t kSecond = 1'000'000'000;
  if (period == 0 || !std::in_range<int64_t>(period) || type == PERF_TYPE_TRACEPOINT) return std::nullopt;
  if (has_frequency) return kSecond / period;
  const bool counts_time = type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK;
  return counts_time ? std::optional<int64_t>(period) : std::nullopt;
}

std::string Event::StandardName() const {
  static constexpr std::array kHardware = {
      "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
      "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
  static constexpr std::array kSoftware = {"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                           "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                           "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
  if (type == PERF_TYPE_HARDWARE && config < kHardware.size()) return kHardware.at(config);
  if (type == PERF_TYPE_SOFTWARE && config < kSoftware.size()) return kSoftware.at(config);
  if (type == PERF_TYPE_TRACEPOINT) return fmt::format("tracepoint {}", config);
  return type == PERF_TYPE_RAW ? fmt::format("r{:x}", config) : fmt::format("type {} config {:#x}", type, config);
}

void Events::Add(Event event, std::string_view ids) {
  are_timed_ = are_timed_ && event.has_trailers && event.Has(PERF_SAMPLE_TIME);
  if (!event.IsDummy()) {
    ++counting_events_;
    last_counting_event_ = static_cast<uint32_t>(events_.size());
  }
  events_.push_back(std::move(event));
  for (ByteReader reader(ids, order_); reader.rest().size() >= 8;) AddId(events_.size() - 1, reader.U64());
}

void Events::AddId(size_t index, uint64_t id) {
  if (index < events_.size()) by_id_[id] = static_cast<uint32_t>(index);
}

std::optional<uint32_t> Events::FindById(uint64_t id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint32_t> Events::OwnerOfSample(std::string_view body) const {
  if (events_.size() <= 1) return events_.empty() ? std::nullopt : std::optional(0U);
  // Layouts may differ between events, but the id is at the same place in all.
  const Event& first = events_.front();
  if (!first.Has(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID))
    return counting_events_ == 1 ? std::optional(last_counting_event_) : std::nullopt;
  ByteReader reader(body, order_);
  if (!first.Has(PERF_SAMPLE_IDENTIFIER))
    reader.Take(BytesOf(first.sample_type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)));
  return FindById(reader.U64());
}

std::optional<Stamp> Events::TakeTrailer(std::string_view& body) const {
  Stamp stamp;
  if (events_.empty() || !events_.front().has_trailers) return stamp;
  uint32_t owner = 0;
  if (const Event& first = events_.front(); events_.size() > 1 && first.Has(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) {
    const uint64_t after_id = first.Has(PERF_SAMPLE_IDENTIFIER) ? 0 : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    const size_t from_end = 8 + BytesOf(first.sample_type & after_id);
    if (body.size() < from_end) return std::nullopt;
    // What the recorder made up has id 0, and the layout of the first event.
    owner = FindById(ByteReader(body.substr(body.size() - from_end), order_).U64()).value_or(0);
  }
  const Event& event = events_[owner];
  const size_t size = BytesOf(event.sample_type & kTrailerFields);
  if (body.size() < size) return std::nullopt;
  ByteReader reader(body.substr(body.size() - size), order_);
  body.remove_suffix(size);

  if (event.Has(PERF_SAMPLE_TID)) {
    stamp.pid = reader.I32();
    stamp.tid = reader.I32();
  }
  if (event.Has(PERF_SAMPLE_TIME)) {
    if (const auto ts = reader.Read<int64_t>(); ts > 0) stamp.ts = ts;
  }
  reader.Take(BytesOf(event.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
  if (event.Has(PERF_SAMPLE_CPU)) stamp.cpu = {reader.U32()};
  return stamp;
}

}  // namespace assay::perf
