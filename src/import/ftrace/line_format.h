#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "import/ftrace/recording.h"

namespace assay::ftrace {

// "  kworker/0:1-42    (   42) [003] d.h1  76.211513: sched_waking: comm=sh pid=7", where the tgid and flags may lack.
struct EventLine {
  std::string_view comm;
  int32_t tid;
  int32_t tgid;
  uint32_t cpu;
  std::string_view flags;
  int64_t ts;
  bool is_in_ticks;  // The time has no fraction, so the clock only counts.
  std::string_view name;
  std::string_view body;
};

std::optional<EventLine> ParseEventLine(std::string_view text);

// Takes the next "key=value" from the front of an event's body. A value runs up to the next key, spaces and all.
bool TakeField(std::string_view& body, std::string_view& key, std::string_view& value);

// A task as trace-cmd's plug-in prints it: "sh:1642 [120]", and whatever follows.
struct ShortTask {
  std::string_view comm;
  int32_t tid;
  int32_t priority;
  std::string_view rest;
};

std::optional<ShortTask> ParseShortTask(std::string_view text);

// kUnknown if the text is no such number.
int32_t ParseInt32(std::string_view text);

}  // namespace assay::ftrace
