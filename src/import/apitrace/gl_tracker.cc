#include "import/apitrace/gl_tracker.h"

#include "import/apitrace/gl_lists.h"

namespace assay::apitrace::gl {

void Tracker::Play(const Call& call, const Function& function, const Caller& by) {
  caller = by;
  if (by.thread.index >= threads.size()) threads.resize(by.thread.index + 1);
  if (!thread().context && !implicit_context) {
    implicit_context = std::make_shared<Context>();
    implicit_context->is_implicit = true;
  }
  const Step step{*this, thread().context ? *thread().context : *implicit_context, call, function};
  if (step.context.open_list && function.rule->listing != Listing::kRuns) {
    Compile(step);
    if (!step.context.open_list->also_runs) return;
  }
  function.rule->run(step);
}

uint64_t Tracker::NoteType(Value type) {
  if (const auto [entry, is_new] = type_names.try_emplace(type.Unsigned()); is_new) entry->second = type.Text();
  return type.Unsigned();
}

}  // namespace assay::apitrace::gl
