#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/ids.h"
#include "model/time.h"

// The lines that `perf script` prints. Its -F option may leave out any field.
namespace assay::profiles {

// "comm pid/tid [cpu] time: period event: rest". What is absent is empty.
struct ScriptHeader {
  std::string_view comm;
  std::string_view pid;
  std::string_view tid;
  CpuId cpu;
  std::string_view time;
  std::string_view period;
  std::string_view event;
  std::string_view rest;  // With the space before it.

  // Any text could be a header with only the other fields.
  bool is_marked() const { return !time.empty() || !event.empty() || is_side_band(); }
  bool is_side_band() const { return event.empty() && !SideBandKind().empty(); }
  // Such as "PERF_RECORD_LOST".
  std::string_view SideBandKind() const;
};

ScriptHeader ParseScriptHeader(std::string_view line);

// "  4005d6 main+0x16 (/bin/app)"
struct AddressedText {
  uint64_t address;
  std::string_view text;  // What follows it.
};

std::optional<AddressedText> SplitAddress(std::string_view line);

// The rest of a header, as a tracepoint's fields and then the one frame of a sample that has no call graph.
struct ScriptPayload {
  std::string_view fields;
  std::optional<AddressedText> frame;
};

ScriptPayload SplitPayload(std::string_view rest);

// "main+0x16 (/bin/app)"
struct ScriptSymbol {
  std::string_view name;  // Empty if unknown.
  std::string_view file;  // "inlined" for an inlined function.
  bool has_offset = false;
};

ScriptSymbol ParseScriptSymbol(std::string_view text);

// "  app.c:12 (inlined)" or "  libc.so.6[891f4]", which follows a frame.
struct SourceLine {
  std::optional<int64_t> number;
  bool is_inlined = false;
};

std::optional<SourceLine> ParseSourceLine(std::string_view line);

}  // namespace assay::profiles
