#pragma once

#include <absl/container/flat_hash_map.h>
#include <linux/perf_event.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "model/time.h"

namespace assay::perf {

inline constexpr int32_t kNoTask = -1;

// A perf_event_attr: what was counted, and which fields its records have.
struct Event {
  // Any length will do, as the structure has grown with the kernel.
  static Event Parse(std::string_view attr, std::endian order);

  bool Has(uint64_t sample_field) const { return (sample_type & sample_field) != 0; }
  bool IsDummy() const { return type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_DUMMY; }
  // The time between samples that the recorder asked for, if it asked for one.
  std::optional<int64_t> Interval() const;
  // For a file with no table of names.
  std::string StandardName() const;

  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t period = 0;  // Or a frequency.
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t branch_sample_type = 0;
  uint64_t user_registers = 0;
  uint64_t interrupt_registers = 0;
  bool is_inherited = false;
  bool excludes_kernel = false;
  bool has_frequency = false;
  bool has_trailers = false;
  bool records_switches = false;
  bool overwrites = false;     // Its ring keeps only the latest records, and they are copied out backwards.
  bool is_exhaustive = false;  // Made here, for the instructions of a hardware trace.
  std::string name;
};

// Who, where and when: the start of a sample, or the trailer of another record.
struct Stamp {
  int64_t ts = kUnknownTime;
  // Its turn among all records: the time if every record has one, and otherwise its place in the file.
  int64_t turn = 0;
  int32_t pid = kNoTask;
  int32_t tid = kNoTask;
  CpuId cpu;
};

// The events of a recording, and which of them a record belongs to.
class Events {
 public:
  explicit Events(std::endian order) : order_(order) {}

  // `ids` is an array of u64.
  void Add(Event event, std::string_view ids);
  void AddId(size_t index, uint64_t id);

  std::vector<Event>& all() { return events_; }
  const std::vector<Event>& all() const { return events_; }
  bool are_timed() const { return are_timed_; }

  std::optional<uint32_t> FindById(uint64_t id) const;
  std::optional<uint32_t> OwnerOfSample(std::string_view body) const;

  // Takes the trailer off the body of a kernel record. Nothing if the body is too short to have one.
  std::optional<Stamp> TakeTrailer(std::string_view& body) const;

 private:
  std::endian order_;
  std::vector<Event> events_;
  absl::flat_hash_map<uint64_t, uint32_t> by_id_;
  bool are_timed_ = true;
  size_t counting_events_ = 0;  // All but the dummies.
  uint32_t last_counting_event_ = 0;
};

}  // namespace assay::perf
