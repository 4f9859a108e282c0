#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>

#include "analysis/budgets/measurement.h"
#include "analysis/comparable_name.h"
#include "analysis/name_totals.h"

namespace assay {
namespace {

constexpr size_t kProposedOfAKind = 10;
constexpr uint64_t kFewestForPercentile = 100;

// A quarter more, rounded up to two digits.
Int128 WithRoom(Int128 figure) {
  const Int128 roomy = figure + (figure + 3) / 4;
  Int128 step = 1;
  while (roomy / step >= 100) step *= 10;
  return std::min<Int128>((roomy + step - 1) / step * step, kEndOfTime);
}

std::string PatternFor(const std::string& name) {
  if (ComparableName(name) == name) return name;
  return ComparableName(absl::StrReplaceAll(name, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}}));
}

// False if the trace cannot tell.
bool Propose(const Trace& trace, Budget budget, std::vector<Budget>& budgets) {
  const Measurement measured = MeasureBudget(trace, budget, {}, {});
  if (!measured.obstacle.empty() || measured.open > 0) return false;
  const bool has_many = measured.matches >= kFewestForPercentile;
  for (const std::string_view key : {has_many ? "p99" : "max", "total", "inversions"}) {
    const auto found = measured.figures.find(key);
    const auto* const figure = found != measured.figures.end() ? std::get_if<Int128>(&found->second.value) : nullptr;
    const bool is_time = key != "inversions";
    if (figure == nullptr || (is_time && trace.is_in_ticks) || (key == "total" && measured.matches == 1)) continue;
    budget.limits.push_back({std::string(key), WithRoom(*figure), is_time});
  }
  if (budget.limits.empty()) return false;
  budgets.push_back(std::move(budget));
  return true;
}

void ProposeForTasks(const Trace& trace, std::vector<Budget>& budgets) {
  std::map<std::string, Int128> running;
  for (const Instance& instance : trace.instances) {
    const Thread& thread = trace.threads[instance.thread.index];
    if (thread.role == ThreadRole::kTask && thread.name)
      running[std::string(trace.dictionary[thread.name])] += instance.execution;
  }
  std::vector<std::pair<std::string, Int128>> tasks(running.begin(), running.end());
  std::ranges::stable_sort(tasks, std::greater(), [](const auto& task) { return task.second; });
  tasks.resize(std::min(tasks.size(), kProposedOfAKind));
  for (const auto& [name, time] : tasks)
    Propose(trace, {.subject = Budget::Subject::kTasks, .filter = {.threads = {name}}}, budgets);
}

void ProposeForSlices(const Trace& trace, const Workers& workers, std::vector<Budget>& budgets) {
  absl::flat_hash_set<std::string> tried;
  size_t proposed = 0;
  for (const NameTotal& each : SumSlices(Selection(trace, {}), workers).names) {
    if (proposed == kProposedOfAKind || tried.size() == 3 * kProposedOfAKind) return;
    const std::string pattern = PatternFor(std::string(trace.dictionary[each.name]));
    if (each.self == 0 || pattern.empty() || !tried.insert(pattern).second) continue;
    proposed += Propose(trace, {.filter = {.names = {pattern}}}, budgets) ? 1 : 0;
  }
}

}  // namespace

std::vector<Budget> ProposeBudgets(const Trace& trace, const Workers& workers) {
  std::vector<Budget> budgets;
  Propose(trace, {.subject = Budget::Subject::kFrames}, budgets);
  ProposeForTasks(trace, budgets);
  ProposeForSlices(trace, workers, budgets);
  return budgets;
}

}  // namespace assay
