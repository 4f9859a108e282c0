#include "import/chrome_json/sample_table.h"

#include <absl/container/flat_hash_map.h>

#include <iterator>
#include <utility>

#include "base/text.h"

namespace assay::chrome_json {

SampleTable::SampleTable(TraceBuilder& builder) : builder_(builder) { StartDocument(0); }

void SampleTable::StartDocument(uint64_t offset) { frames_by_document_.try_emplace(offset, builder_); }

FrameGraph& SampleTable::FramesAt(uint64_t origin) {
  return std::prev(frames_by_document_.upper_bound(origin))->second;
}

void SampleTable::AddFrame(const JsonValue& id, const JsonValue& frame, uint64_t origin) {
  Dictionary& dictionary = builder_.trace().dictionary;
  Frame entry;
  Identifier parent;
  ForEachMember(frame, [&](std::string_view key, const JsonValue& value) {
    if (key == "name") entry.name = InternText(value, dictionary);
    if (key == "category") entry.mapping = builder_.stacks().InternMapping(InternText(value, dictionary));
    if (key == "line") entry.line = ParseInteger(value.raw());
    if (key == "parent") parent = Identify(value, dictionary);
  });
  const Identifier own_id = Identify(id, dictionary);
  FramesAt(origin).AddFrame(own_id, builder_.stacks().InternFrame(entry), origin);
  FramesAt(origin).SetParent(own_id, parent);
}

bool SampleTable::AddSample(const Event& event, Findings& findings) {
  const ScaledDecimal ts = ParseMicroseconds(event[Key::kTs]);
  const ScaledDecimal weight = ParseScaledDecimal(event[Key::kWeight].is_null() ? "1" : event[Key::kWeight].raw(), 0);
  if (!ts.ok() || !weight.ok() || weight.value < 0) {
    findings.Add(Code::kBadSample, {.offset = event.origin},
                 [&] { return DescribeBadTime(event, ts.ok() ? Key::kWeight : Key::kTs); });
    return false;
  }
  Dictionary& dictionary = builder_.trace().dictionary;
  const int64_t cpu = ParseInteger(event[Key::kCpu].raw()).value_or(-1);
  const JsonValue& name = event[Key::kName];
  pending_.push_back({
      .sample = {.ts = ts.value,
                 .weight = weight.value,
                 .cpu = cpu >= 0 && std::in_range<int32_t>(cpu) ? CpuId::At(cpu) : CpuId{},
                 .event =
                     name.is_null() || name.size == 0 ? dictionary.Intern("samples") : InternText(name, dictionary)},
      .pid = Identify(event[Key::kPid], dictionary),
      .tid = Identify(event[Key::kTid], dictionary),
      .frame = Identify(event[Key::kSf], dictionary),
      .thread_name = InternText(event[Key::kComm], dictionary),
      .origin = event.origin,
  });
  return true;
}

void SampleTable::Finish() {
  for (auto& [offset, frames] : frames_by_document_) frames.Resolve();
  if (pending_.empty()) return;

  // A sample without a pid belongs to the thread with its tid, if there is exactly one.
  Trace& trace = builder_.trace();
  absl::flat_hash_map<Identifier, ThreadId> sole_thread;
  for (size_t index = 0; index < trace.threads.size(); ++index) {
    const auto [entry, added] = sole_thread.try_emplace(trace.threads[index].tid, ThreadId::At(index));
    if (!added) entry->second = {};
  }

  trace.samples.reserve(trace.samples.size() + pending_.size());
  for (; !pending_.empty(); pending_.pop_front()) {
    const Pending& each = pending_.front();
    Sample& sample = trace.samples.emplace_back(each.sample);
    if (!each.pid) sample.thread = sole_thread[each.tid];
    if (!sample.thread) sample.thread = builder_.ThreadFor(each.pid, each.tid);
    if (each.frame) sample.callsite = FramesAt(each.origin).StackOf(each.frame, each.origin);
    if (StringId& name = trace.threads[sample.thread.index].name; !name) name = each.thread_name;
  }
}

}  // namespace assay::chrome_json
