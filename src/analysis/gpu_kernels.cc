#include "analysis/gpu_kernels.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/distribution.h"
#include "analysis/name_totals.h"

namespace assay {
namespace {

struct KernelTotal {
  StringId name;
  GpuWorkKind kind;
  Distribution durations;
  std::vector<NameTotal> operators;  // The heaviest first.
};

std::vector<KernelTotal> SumKernels(const Selection& selection, std::span<const ClippedWork> work) {
  const Trace& trace = selection.trace();
  std::vector<KernelTotal> kernels;
  absl::flat_hash_map<StringId, size_t> kernel_rows;
  absl::flat_hash_map<std::pair<StringId, StringId>, size_t> operator_rows;
  for (const auto& [each, start, end] : work) {
    const StringId name = trace.SliceName(each->slice.index);
    if (!selection.Matches(name)) continue;
    const size_t row = kernel_rows.try_emplace(name, kernels.size()).first->second;
    KernelTotal& kernel = row == kernels.size() ? kernels.emplace_back(name, each->kind) : kernels[row];
    kernel.durations.Add(end - start, start);

    const StringId op = each->op ? trace.SliceName(each->op.index) : StringId{};
    const size_t position = operator_rows.try_emplace({name, op}, kernel.operators.size()).first->second;
    if (position == kernel.operators.size()) kernel.operators.push_back({op});
    ++kernel.operators[position].count;
    kernel.operators[position].total += end - start;
  }

  const auto is_heavier = [&](Int128 a, StringId a_name, Int128 b, StringId b_name) {
    return a != b ? a > b : IsNameBefore(trace.dictionary, a_name, b_name);
  };
  for (KernelTotal& kernel : kernels) {
    std::ranges::sort(kernel.operators, [&](const NameTotal& a, const NameTotal& b) {
      return is_heavier(a.total, a.name, b.total, b.name);
    });
  }
  std::ranges::sort(kernels, [&](const KernelTotal& a, const KernelTotal& b) {
    return is_heavier(a.durations.total(), a.name, b.durations.total(), b.name);
  });
  return kernels;
}

}  // namespace

void AddKernels(const Selection& selection, std::span<const ClippedWork> work, size_t limit, Report& report) {
  const Trace& trace = selection.trace();
  Int128 all = 0;
  for (const ClippedWork& each : work) all += each.end - each.start;
  Table kernels("kernels", {{"operator"},
                            {"launched_by", "Launched by", Style::kName},
                            {"name", "Kernel", Style::kName},
                            {"kind"},
                            {"total_ns", "Total", Style::kDuration},
                            {"share", "Of all work", Style::kShare},
                            {"count", "Count", Style::kCount},
                            {"p50_ns", "p50", Style::kDuration},
                            {"p99_ns"},
                            {"max_ns"}});
  kernels.title = "Kernels and copies, by the sum of their times";
  Table launchers("launchers", {{"kernel"}, {"operator"}, {"count"}, {"total_ns"}});
  std::vector<KernelTotal> totals = SumKernels(selection, work);
  for (KernelTotal& kernel : std::span(totals).first(LimitRows(totals.size(), limit, kernels))) {
    const StringId op = kernel.operators.front().name;
    const size_t others = kernel.operators.size() - 1;
    const std::string launched_by =
        fmt::format("{}{}", op ? trace.dictionary[op] : "(no operator)", others > 0 ? fmt::format(" +{}", others) : "");
    const Distribution::Figures figures = kernel.durations.Summarise();
    kernels.AddRow({NameCell(trace, op), launched_by, NameCell(trace, kernel.name), KindName(kernel.kind),
                    kernel.durations.total(), Share(kernel.durations.total(), all), kernel.durations.count(),
                    figures.p50, figures.p99, figures.max});
    for (const NameTotal& each : kernel.operators)
      launchers.AddRow({NameCell(trace, kernel.name), NameCell(trace, each.name), each.count, each.total});
  }
  report.tables.push_back(std::move(kernels));
  report.tables.push_back(std::move(launchers));
}

}  // namespace assay
