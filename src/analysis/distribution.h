#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "assay/report.h"
#include "base/memory.h"
#include "model/time.h"

namespace assay {

// By nearest rank, so each is a value that occurred.
struct Percentiles {
  int64_t p50;
  int64_t p99;
};
// May reorder the durations, of which there must be some.
Percentiles FindPercentiles(std::span<int64_t> durations);

// Durations of one kind, and when the longest began.
class Distribution {
 public:
  struct Figures {
    Value min, p50, p99, max, worst_at;
    Value spread;  // From the least to the most.
  };

  void Reserve(size_t count) { values_.reserve(count); }
  void Add(int64_t duration, int64_t ts) {
    values_.push_back(duration);
    total_ += duration;
    min_ = std::min(min_, duration);
    if (duration <= max_) return;
    max_ = duration;
    worst_at_ = ts;
  }

  size_t count() const { return values_.size(); }
  Int128 total() const { return total_; }
  // Unknown if there are no durations.
  Figures Summarise();

 private:
  LargeVector<int64_t> values_;
  Int128 total_ = 0;
  int64_t min_ = kEndOfTime;
  int64_t max_ = -1;
  int64_t worst_at_ = 0;
};

// The fields and cells of the first five figures, such as "response_p99_ns".
void AppendFields(std::vector<Field>& fields, std::string_view prefix, bool are_shown);
void AppendCells(std::vector<Value>& cells, const Distribution::Figures& figures);

}  // namespace assay
