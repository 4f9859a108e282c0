#include "import/chrome_json/kineto.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.h"
#include "import/chrome_json/kineto_flows.h"

namespace assay::chrome_json {
namespace {

bool IsCollective(std::string_view kernel) {
  constexpr auto kLibraries = std::to_array<std::string_view>({"nccl", "rccl", "hccl", "msccl", "oneccl", "nvshmem"});
  const std::string name = absl::AsciiStrToLower({kernel.data(), kernel.size()});
  return std::ranges::any_of(kLibraries, [&](std::string_view each) { return name.find(each) != std::string::npos; });
}

void AddGpuWork(const KinetoCalls& calls, Trace& trace) {
  Gpu& gpu = trace.gpu;
  absl::flat_hash_map<std::pair<ProcessId, int64_t>, uint32_t> devices;
  absl::flat_hash_map<StringId, GpuWorkKind> kinds;
  for (const KinetoSlice& result : calls.results()) {
    const KinetoRecord& record = *result.record;
    // Work that has lost its times lies before the trace.
    if (record.role == KinetoRecord::Role::kWait || trace.slices.ts[result.slice.index] < trace.bounds.start) continue;
    const ProcessId process = trace.threads[result.thread.index].process;
    const auto [device, is_new_device] = devices.try_emplace({process, record.device}, devices.size());
    if (is_new_device) {
      const std::string pid = trace.dictionary[trace.processes[process.index].pid];
      gpu.devices.push_back({process, record.device == KinetoRecord::kNone ? ParseInteger(pid) : record.device});
    }
    const StringId name = trace.SliceName(result.slice.index);
    const auto [kind, is_new_name] = kinds.try_emplace(name, GpuWorkKind::kCompute);
    if (is_new_name && IsCollective(trace.dictionary[name])) kind->second = GpuWorkKind::kCommunication;
    const KinetoSlice& call = result.call != nullptr ? *result.call : KinetoSlice{};
    gpu.work.push_back({result.slice, call.slice, call.op, result.thread, result.ticket.ts, device->second,
                        record.role == KinetoRecord::Role::kCopy ? GpuWorkKind::kCopy : kind->second});
  }
}

// Copies and fills are left out, as those of no bytes rightly queue nothing.
void ReportLostKernels(const KinetoCalls& calls, Trace& trace) {
  // The runtime's launch and the driver's within it are one, whichever of them the kernel names.
  absl::flat_hash_set<SliceId> launches;
  absl::flat_hash_set<SliceId> answered_within;
  std::vector<const KinetoSlice*> unanswered;
  for (const KinetoSlice& call : calls.calls()) {
    const std::string_view name = trace.dictionary[trace.SliceName(call.slice.index)];
    if (name.find("Launch") == std::string_view::npos || name.find("HostFunc") != std::string_view::npos) continue;
    launches.insert(call.slice);
    if (call.is_answered) answered_within.insert(trace.slices.parent[call.slice.index]);
    if (!call.is_answered) unanswered.push_back(&call);
  }
  for (const KinetoSlice* const call : unanswered) {
    const size_t row = call->slice.index;
    if (answered_within.contains(call->slice) || launches.contains(trace.slices.parent[row])) continue;
    trace.gpu.findings.Add(
        Code::kLaunchWithoutKernel, {trace.slice_details.byte_offset[row], trace.slices.ts[row]}, [&] {
          const auto name = [&](size_t slice) { return Excerpt(trace.dictionary[trace.SliceName(slice)]); };
          return fmt::format("{}{}, correlation {}", name(row), call->op ? " in " + name(call->op.index) : "",
                             call->record->correlation);
        });
  }
}

void LinkCalls(const KinetoCalls& calls, const FlowLabels& labels, Trace& trace) {
  AddGpuWork(calls, trace);
  ReportLostKernels(calls, trace);
  AddStreamFlows(calls, labels, trace);
  AddAutogradFlows(labels.backward_pass, trace);
  if (!trace.has_details) trace.slice_details.byte_offset = {};
}

}  // namespace

bool HasKernels(const Trace& trace) {
  return trace.source.producer.starts_with("PyTorch") &&
         (trace.dictionary.Find("kernel") || trace.dictionary.Find("Kernel"));
}

void LinkKineto(LargeVector<KinetoRecord> records, Trace& trace) {
  // Other producers have a category "kernel" too.
  if (!HasKernels(trace) && std::ranges::none_of(records, &KinetoRecord::has_ids)) {
    if (!trace.has_details) trace.slice_details.byte_offset = {};
    return;
  }
  trace.gpu.step_names = {"ProfilerStep#*"};
  for (const char* const category : {"gpu_user_annotation", "cuda_sync"}) {
    if (const std::optional<StringId> id = trace.dictionary.Find(category)) trace.gpu.overlays.push_back(*id);
  }
  const auto label = [&](std::string_view name) {
    return trace.dictionary.Intern(Label{trace.dictionary.Intern(name)});
  };
  const FlowLabels labels = {label("launch"),
                             label("host wait"),
                             label("stream wait"),
                             label("host wait (guessed)"),
                             label("stream wait (guessed)"),
                             label("full queue (guessed)"),
                             label("backward pass")};
  trace.pending_links = std::make_unique<PendingLinks>();
  trace.pending_links->link = [records = std::move(records), labels](Trace& loaded) {
    LinkCalls(KinetoCalls(records, loaded), labels, loaded);
  };
}

}  // namespace assay::chrome_json
