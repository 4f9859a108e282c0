#include "import/chrome_json/metadata.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/units.h"
#include "import/json/flatten.h"
#include "model/builders/metadata_sink.h"

namespace assay::chrome_json {
namespace {

constexpr std::string_view kKineto = "PyTorch (Kineto)";
constexpr std::string_view kClang = "Clang";
constexpr std::string_view kBazel = "Bazel";

// Larger values are source files, source maps and the like.
constexpr size_t kLargestKeptValue = size_t{256} << 10;

// Under a key that is misspelt or new, they must show as skipped rather than pass for metadata.
bool HoldsEventsOrSamples(const JsonValue& value) {
  bool found = false;
  ForEachElement(value, [&](const JsonValue& item) {
    found = found || !Member(item, "ph").is_null() || !Member(item, "sf").is_null();
  });
  return found;
}

// "... Record counts: Out-of-range = 3829, Blocklisted runtime = 56517, ..., CUPTI stopped early? = 0"
void ReadKinetoCounts(const std::string& line, uint64_t origin, Ledger& ledger) {
  constexpr std::string_view kStart = "Record counts: ";
  const size_t start = line.find(kStart);
  if (start == std::string::npos) return;
  std::string discarded;
  for (std::string_view rest = std::string_view(line).substr(start + kStart.size()); !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(", "));
    rest.remove_prefix(std::min(rest.size(), item.size() + 2));
    const size_t equals = item.rfind(" = ");
    if (equals == std::string_view::npos) continue;
    const std::string_view what = item.substr(0, equals);
    const int64_t count = ParseInteger(item.substr(equals + 3)).value_or(0);
    if (count == 0) continue;
    if (what.find("stopped early") != std::string_view::npos) {
      ledger.AddLoss({.reason = "CUPTI stopped early, so later GPU events are missing"}, {.offset = origin});
    } else {
      discarded += fmt::format("{}{} = {}", discarded.empty() ? "" : "; ", what, FormatCount(count));
    }
  }
  if (!discarded.empty()) ledger.findings.Add(Code::kProducerDiscarded, {.offset = origin}, [&] { return discarded; });
}

// Chrome records through Perfetto, and copies the statistics of its buffers into the file.
void ReadChromeBuffer(const JsonValue& buffer, uint64_t origin, Ledger& ledger) {
  ForEachMember(buffer, [&](std::string_view key, const JsonValue& value) {
    const int64_t count = ParseInteger(value.raw()).value_or(0);
    const bool is_loss = key == "chunks_discarded" || key == "chunks_overwritten" || key == "abi_violations" ||
                         key.ends_with("_packet_loss") || key.starts_with("data_loss_");
    if (!is_loss || count <= 0) return;
    const std::string_view what = key == "chunks_discarded"     ? "was full, and later events are missing"
                                  : key == "chunks_overwritten" ? "wrapped, and the oldest events were overwritten"
                                                                : "lost events";
    ledger.AddLoss({.reason = fmt::format("Chrome's trace buffer {}: {} = {}", what, key, FormatCount(count))},
                   {.offset = origin});
  });
}

}  // namespace

bool Metadata::AddDocumentKey(std::string_view key, const JsonValue& value, uint64_t origin, Ledger& ledger) {
  std::string& producer = builder_.trace().source.producer;
  if (key == "systemTraceEvents") return AddSystemTrace(value, origin);
  if (key == "schemaVersion" || key == "deviceProperties") producer = kKineto;
  if (key == "otherData" && !Member(value, "output_base").is_null()) producer = kBazel;
  if (key == "baseTimeNanoseconds") SetClockOffset(value, 0);
  if (key == "INFO")
    ForEachElement(value, [&](const JsonValue& line) { ReadKinetoCounts(line.Text(), origin, ledger); });
  if (key == "metadata") {
    if (Member(value, "clock-domain").raw() == "LINUX_CLOCK_MONOTONIC") builder_.trace().clocks.monotonic = 0;
    ForEachElement(Member(Member(value, "trace_processor_stats"), "traced_buf"),
                   [&](const JsonValue& buffer) { ReadChromeBuffer(buffer, origin, ledger); });
  }
  if (key == "beginningOfTime") {
    producer = kClang;
    SetClockOffset(value, 3);
  }
  if (key == "viztracer_metadata") {
    producer = "VizTracer";
    SetClockOffset(Member(value, "baseTimeNanoseconds"), 0);
    if (Member(value, "overflow").kind == JsonKind::kTrue) {
      ledger.AddLoss({.reason = "VizTracer's buffer overflowed, and the oldest events were overwritten"},
                     {.offset = origin});
    }
  }
  if (value.size > kLargestKeptValue || HoldsEventsOrSamples(value)) return false;
  AddEntries(key, value);
  return true;
}

bool Metadata::AddSystemTrace(const JsonValue& value, uint64_t origin) {
  if (value.kind != JsonKind::kString) return value.size == 0;  // Windows has an object here.
  const std::string text = value.Text();
  if (!LooksLikeFtraceText(std::string_view(text).substr(0, kHeadBytes))) return text.empty();
  system_trace_.AddEmbedded(text, origin);
  return true;
}

void Metadata::FinishSystemTrace() {
  if (!system_trace_.has_events()) return;
  Trace& trace = builder_.trace();
  const bool has_own_events = !trace.timelines.empty();
  if (has_own_events && !system_trace_.monotonic()) {
    trace.ledger.findings.Add(Code::kUnrelatedClocks, {},
                              [] { return "systemTraceEvents has no trace_event_clock_sync marker"; });
  }
  ftrace::Replay(system_trace_.Finish(has_own_events ? system_trace_.monotonic().value_or(0) : 0), builder_);
}

void Metadata::AddEvent(const Event& event) {
  Trace& trace = builder_.trace();
  const std::string name = event[Key::kName].Text();
  const JsonValue& args = event[Key::kArgs];
  const Identifier pid = Identify(event[Key::kPid], trace.dictionary);
  const auto process = [&]() -> Process& {
    const ProcessId id = builder_.ProcessFor(pid);
    return trace.processes[id.index];
  };
  const auto thread = [&]() -> Thread& {
    const ThreadId id = builder_.ThreadFor(pid, Identify(event[Key::kTid], trace.dictionary));
    return trace.threads[id.index];
  };
  const bool is_name = name == "process_name" || name == "thread_name";
  const bool is_labels = name == "process_labels";
  const StringId text =
      is_name || is_labels ? InternText(Member(args, is_name ? "name" : "labels"), trace.dictionary) : StringId{};
  const std::optional<int64_t> sort_index = ParseInteger(Member(args, "sort_index").raw());

  if (name == "process_name" && text) {
    process().name = text;
  } else if (is_labels && text) {
    process().labels = text;
  } else if (name == "thread_name" && text) {
    thread().name = text;
  } else if (name == "process_sort_index" && sort_index) {
    process().sort_index = sort_index;
  } else if (name == "thread_sort_index" && sort_index) {
    thread().sort_index = sort_index;
  } else {
    if (name == "trace_buffer_overflowed") AddOverflow(event);
    AddEntries(pid ? fmt::format("process.{}.{}", trace.dictionary[pid], name) : name, args);
  }
}

void Metadata::AddOverflow(const Event& event) {
  Trace& trace = builder_.trace();
  const ScaledDecimal ts = ParseMicroseconds(Member(event[Key::kArgs], "overflowed_at_ts"));
  const std::optional<int64_t> from = ts.ok() ? std::optional(ts.value) : std::nullopt;
  trace.ledger.AddLoss({.from = from,
                        .process = builder_.ProcessFor(Identify(event[Key::kPid], trace.dictionary)),
                        .reason = "Chrome's trace buffer overflowed, and later events are missing"},
                       {event.origin, from});
}

void Metadata::AddEntries(std::string_view name, const JsonValue& value) {
  MetadataSink sink(builder_.trace().metadata);
  if (value.is_null()) return sink.AddNull(name);
  if (value.kind == JsonKind::kString) return sink.AddText(name, value.Text());
  FlattenJson(name, value.raw(), sink);
}

void Metadata::SetClockOffset(const JsonValue& value, int power) {
  const ScaledDecimal offset = ParseScaledDecimal(value.raw(), power);
  std::optional<int64_t>& known = builder_.trace().clock_offset_ns;
  if (offset.ok() && !known) known = offset.value;
}

void MarkSummaryThreads(Trace& trace) {
  const std::string_view producer = trace.source.producer;
  for (const Timeline& timeline : trace.timelines) {
    if (!timeline.thread || timeline.rows.size() == 0) continue;
    Thread& thread = trace.threads[timeline.thread.index];
    const size_t first = timeline.rows.first;
    const bool is_clang_total = producer == kClang && timeline.rows.size() == 1 && trace.slices.ts[first] == 0 &&
                                trace.dictionary[trace.SliceName(first)].starts_with("Total ");
    const bool is_bazel_path = producer == kBazel && trace.dictionary[thread.name] == "Critical Path";
    const bool is_kineto_span = trace.dictionary[trace.processes[thread.process.index].pid] == "Spans";
    thread.is_summary = is_clang_total || is_bazel_path || is_kineto_span;
  }
}

}  // namespace assay::chrome_json
