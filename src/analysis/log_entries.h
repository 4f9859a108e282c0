#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/workers.h"
#include "model/trace.h"

// A trace's events of every kind, as lines of a log.
namespace assay {

enum class LogKind : uint8_t {
  kLoss,
  kSwitch,
  kInterrupt,
  kReady,
  kTick,
  kCall,
  kMessage,
  kSlice,
  kCounter,
  kSample,
  kFtrace
};

inline constexpr auto kLogKindNames = std::to_array<std::string_view>(
    {"loss", "switch", "interrupt", "ready", "tick", "call", "message", "slice", "counter", "sample", "ftrace"});

struct LogEntry {
  enum class Source : uint8_t { kLosses, kJournal, kRuns, kStates, kMessages, kSlices, kCounters, kSamples, kFtrace };

  int64_t ts;
  uint32_t row;  // Of its source.
  Source source;
  LogKind kind;
};

// Who an entry is about, which is quicker to learn than what it says.
struct LogSubject {
  CpuId cpu;
  ProcessId process;
  ThreadId thread;
  ThreadId other;  // The one that is woken, say.
  ObjectId object;
  StringId channel;
  std::optional<int64_t> dur;
};

// In order of time. A kernel's journal already holds all that the other tables say.
LargeVector<LogEntry> CollectLog(const Trace& trace);

LogSubject SubjectOf(const Trace& trace, const LogEntry& entry);
std::string NameOf(const Trace& trace, const LogEntry& entry);
// A message's text, and otherwise its value or arguments.
std::string MessageOf(const Trace& trace, const LogEntry& entry, const Workers& workers);

}  // namespace assay
