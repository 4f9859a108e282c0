#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "import/gfxr/value.h"
#include "model/builders/draw_builder.h"
#include "model/findings.h"

namespace assay::gfxr {

struct Call {
  std::string_view name;
  int64_t index = kUnknownTime;
  ThreadId thread;
  Value result;
  Value args;

  Value operator[](std::string_view argument) const { return args[argument]; }
};

// With a child, the text is not used.
struct Field {
  std::string key;
  std::string text;
  StateId child;
};
using Fields = std::vector<Field>;

// What all parts of the tracker share: the model, the place in the input, and the limit on work.
class Context {
 public:
  Context(Trace& trace, ProcessId process, std::string input_name)
      : draws_(trace, process), input_name_(std::move(input_name)) {}

  DrawBuilder& draws() { return draws_; }
  Trace& trace() { return draws_.trace(); }

  // The line that is being read, which ends at `end`.
  void MoveTo(const Place& place, uint64_t end);
  void Report(Code code, std::string_view detail);
  // The same for a fault that leaves later draws in doubt.
  void ReportLoss(Code code, std::string_view detail);

  // For work that one line can repeat any number of times, as a submission does a command buffer. Throws Error when
  // there has been far more of it than the text is long.
  void Spend(uint64_t steps);

  // Of two fields with one key, the later counts.
  StateId Commit(const Fields& fields);

 private:
  DrawBuilder draws_;
  std::string input_name_;
  Place place_;
  uint64_t bytes_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace assay::gfxr
