#include "model/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "assay/error.h"
#include "base/units.h"

namespace assay {
namespace {

// Kineto pads "stream 7 " and also writes ids that are names, so neither part is repeated or left blank.
std::string NameAndId(std::string_view name, std::string_view id, std::string_view noun) {
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  if (id.empty()) return name.empty() ? fmt::format("unnamed {}", noun) : std::string(name);
  if (name.empty()) return ParseInteger(id) ? fmt::format("{} {}", noun, id) : std::string(id);
  const bool has_id = fmt::format(" {} ", name).find(fmt::format(" {} ", id)) != std::string::npos;
  return has_id ? std::string(name) : fmt::format("{} [{}]", name, id);
}

}  // namespace

std::string_view RoleName(ThreadRole role) {
  return role == ThreadRole::kTask ? "task" : role == ThreadRole::kIdle ? "idle" : "interrupt";
}

bool Trace::empty() const {
  const bool has_aux = std::any_of(aux_streams.begin(), aux_streams.end(), [](const AuxStream& stream) {
    return stream.totals.bytes + stream.totals.unannounced > 0;
  });
  return slices.size() == 0 && counters.empty() && samples.empty() && sched.empty() && kernel.events.empty() &&
         causality.events.empty() && log.empty() && ftrace_events.empty() && graphics.calls.empty() && !has_aux;
}

void Trace::Link() const {
  if (!pending_links) return;
  std::call_once(pending_links->once, [&] {
    // A second try would add to what the first had made.
    if (!pending_links->link) throw Error("memory ran out while the GPU's work was linked; open the trace again");
    std::exchange(pending_links->link, {})(const_cast<Trace&>(*this));
  });
}

const SampleEvent* Trace::FindEvent(StringId name) const {
  const auto found = std::find_if(sample_events.begin(), sample_events.end(),
                                  [&](const SampleEvent& event) { return event.name == name; });
  return found == sample_events.end() ? nullptr : &*found;
}

FrameId Trace::LeafOf(CallsiteId callsite, bool inlined) const {
  for (; callsite; callsite = callsites[callsite.index].parent) {
    const FrameId frame = callsites[callsite.index].frame;
    if (inlined || !frames[frame.index].is_inlined) return frame;
  }
  return {};
}

std::string Trace::LabelsOf(ProcessId process) const {
  const std::string_view input = dictionary[processes[process.index].input];
  const std::string_view own = dictionary[processes[process.index].labels];
  return fmt::format("{}{}{}", input, input.empty() || own.empty() ? "" : ": ", own);
}

std::string Trace::Describe(ProcessId process) const {
  const Process& entry = processes[process.index];
  const std::string labels = LabelsOf(process);
  return (labels.empty() ? "" : labels + ": ") + NameAndId(dictionary[entry.name], dictionary[entry.pid], "process");
}

std::string Trace::Describe(ThreadId thread) const {
  const Thread& entry = threads[thread.index];
  return NameAndId(dictionary[entry.name], dictionary[entry.tid], "thread");
}

std::string Trace::Describe(ObjectId object) const {
  const KernelObject& entry = kernel.objects[object.index];
  if (entry.name) return std::string(dictionary[entry.name]);
  return kernel.has_addresses ? fmt::format("{} {:#x}", KindName(entry.kind), entry.handle)
                              : fmt::format("{} #{}", KindName(entry.kind), entry.handle);
}

std::string Trace::Describe(const KernelEvent& event) const {
  std::string text = kernel.types[event.type].verb;
  if (event.object) text += " " + Describe(event.object);
  return event.outcome == Outcome::kDone ? text : fmt::format("{} ({})", text, OutcomeName(event.outcome));
}

std::string Trace::FormatTime(__int128_t duration) const { return TimeFormatter(is_in_ticks)(duration); }

}  // namespace assay
