#include "import/gfxr/context.h"

#include <fmt/core.h>

#include "assay/error.h"

namespace assay::gfxr {

void Context::MoveTo(const Place& place, uint64_t end) {
  place_ = place;
  bytes_ = end;
}

void Context::Report(Code code, std::string_view detail) {
  trace().ledger.findings.Add(code, place_, [&] { return detail; });
}

void Context::ReportLoss(Code code, std::string_view detail) {
  Report(code, detail);
  draws_.NoteLoss();
}

void Context::Spend(uint64_t steps) {
  constexpr uint64_t kFreeSteps = 4'000'000;
  constexpr uint64_t kStepsPerByte = 4;
  steps_ += steps;
  if (steps_ + trace().graphics.states.size() <= kFreeSteps + kStepsPerByte * bytes_) return;
  throw Error(fmt::format(
      "{}: line {} repeats too much: the limit is {} commands and changes of state, and {} more for each byte of text",
      input_name_, place_.line.value_or(0), kFreeSteps, kStepsPerByte));
}

StateId Context::Commit(const Fields& fields) {
  constexpr size_t kBytesPerStep = 64;
  StateTable table;
  for (const Field& field : fields) {
    Spend(1 + (field.key.size() + field.text.size()) / kBytesPerStep);
    if (field.child) {
      table.Set(field.key, field.child);
    } else if (!field.text.empty()) {
      table.Set(field.key, field.text);
    }
  }
  return table.Commit(draws_);
}

}  // namespace assay::gfxr
