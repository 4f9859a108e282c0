#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/ftrace/line_format.h"
#include "import/ftrace/recording.h"
#include "import/importer.h"
#include "import/text/lines.h"
#include "model/builders/flat_arguments.h"

namespace assay {
namespace ftrace {

// Reads ftrace text as the kernel, trace-cmd report and atrace print it.
class TextReader {
 public:
  explicit TextReader(TraceBuilder& builder) : builder_(builder), trace_(builder.trace()) {}

  void AddLine(const TextLine& line, Ledger& ledger);
  // Text that is a part of another format's record, at `origin`, and so adds only findings to the ledger.
  void AddEmbedded(std::string_view text, uint64_t origin);

  bool has_events() const { return !recording_.events.empty(); }
  // What CLOCK_MONOTONIC read at the text's time 0, if a marker says.
  std::optional<int64_t> monotonic() const { return monotonic_; }

  // For a clock that only counts, such as x86-tsc. Times in seconds stay as they are.
  void ConvertTicks(uint64_t hertz);

  // The result points into this reader. Its times are moved by `shift`.
  Recording Finish(int64_t shift = 0);

 private:
  bool ReadOtherLine(const TextLine& line);
  bool ReadEvent(const EventLine& line, const Place& place);
  bool ReadFields(const EventLine& line, const Place& place, Event& event);
  bool ReadShortFields(const EventLine& line, const Place& place, Event& event);
  void ReadClockSync(std::string_view mark, int64_t ts);
  void EncodeArguments(std::string_view body);
  StringId Intern(std::string_view text, const Place& place);

  TraceBuilder& builder_;
  Trace& trace_;
  Recording recording_;
  Arena texts_;
  FlatArguments arguments_;
  absl::flat_hash_map<std::string_view, StringId> names_;
  std::optional<int64_t> monotonic_;
  uint64_t overwritten_ = 0;
  Place overwritten_place_;
};

}  // namespace ftrace

bool LooksLikeFtraceText(std::string_view head);
std::optional<Trace> ImportFtraceText(const ImportJob& job);

}  // namespace assay
