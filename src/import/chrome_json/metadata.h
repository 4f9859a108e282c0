#pragma once

#include <cstdint>
#include <string_view>

#include "import/chrome_json/event.h"
#include "import/ftrace/text_reader.h"
#include "model/builders/trace_builder.h"

namespace assay::chrome_json {

// What a trace says about itself, in top-level keys and "M" events: names, clocks, its producer, and what it lost.
class Metadata {
 public:
  explicit Metadata(TraceBuilder& builder) : builder_(builder) {}

  // Returns false for a key that is not kept.
  bool AddDocumentKey(std::string_view key, const JsonValue& value, uint64_t origin, Ledger& ledger);
  void AddEvent(const Event& event);
  // Adds the ftrace text of "systemTraceEvents". To be called when the other events are in.
  void FinishSystemTrace();

 private:
  bool AddSystemTrace(const JsonValue& value, uint64_t origin);
  void AddEntries(std::string_view name, const JsonValue& value);
  void SetClockOffset(const JsonValue& value, int power);
  void AddOverflow(const Event& event);

  TraceBuilder& builder_;
  ftrace::TextReader system_trace_{builder_};
};

// Marks the threads on which known producers repeat, as totals, the work of other threads.
void MarkSummaryThreads(Trace& trace);

}  // namespace assay::chrome_json
