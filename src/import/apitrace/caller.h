#pragma once

#include <cstdint>

#include "model/ids.h"

namespace assay::apitrace {

// Where a call stands in the capture.
struct Caller {
  ThreadId thread;
  int64_t calls = 0;  // That have been played, with this one.
};

// Display lists, command lists and links go through stored input again, which could take time out of all proportion to
// the file.
class RepeatBudget {
 public:
  bool Spend(uint64_t repeats, const Caller& caller) {
    if (spent_ + repeats > kFree + kPerCall * caller.calls) return false;
    spent_ += repeats;
    return true;
  }

 private:
  static constexpr uint64_t kFree = uint64_t{1} << 20;
  static constexpr uint64_t kPerCall = 64;
  uint64_t spent_ = 0;
};

}  // namespace assay::apitrace
