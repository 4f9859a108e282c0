#include "import/profiles/perf_script_layout.h"

#include <algorithm>
#include <string>

#include "import/text/lines.h"

namespace assay::profiles {
namespace {

struct LineCensus {
  void Add(std::string_view line) {
    if (IsScriptComment(line)) {
      has_banner = has_banner || line.starts_with("# captured on");
      return;
    }
    const ScriptHeader header = line[0] == '\t' ? ScriptHeader{} : ParseScriptHeader(line);
    const std::optional<AddressedText> frame = line[0] == '\t' || line[0] == ' ' ? SplitAddress(line) : std::nullopt;
    if (header.is_side_band()) {
      ++telling;
      has_header = true;
    } else if (frame && !header.is_marked() && (line[0] == '\t' || is_in_call_graph)) {
      constexpr size_t kEndOfAddress = 17;
      const bool is_aligned = line[0] == '\t' && line.size() - frame->text.size() == kEndOfAddress + 1;
      ++(AddFrame(frame->text) || is_aligned ? telling : others);
      if (pending) AddHeader(*pending);
    } else if (header.is_marked() || !ParseSourceLine(line)) {
      AddPossibleHeader(header);
      is_in_call_graph = line[0] != ' ';
    }
  }

  // A line is taken for a header if it has a frame, if one follows, or if it has nearly all of the fields.
  void AddPossibleHeader(const ScriptHeader& header) {
    constexpr size_t kFewestDecimals = 6;
    const std::optional<AddressedText> frame = SplitPayload(header.rest).frame;
    const bool is_precise = !header.time.empty() && header.time.size() - header.time.find('.') > kFewestDecimals;
    const bool has_what = !header.event.empty() || !header.period.empty();
    const bool has_most = !header.tid.empty() && (is_precise ? has_what || frame : frame && !header.pid.empty());
    pending = header;
    ++others;
    if ((frame && AddFrame(frame->text)) || has_most) {
      ++telling;
      AddHeader(header);
    }
  }

  void AddHeader(const ScriptHeader& header) {
    has_header = true;
    ++headers;
    --others;
    tasks += header.tid.empty() ? 0 : 1;
    times += header.time.empty() ? 0 : 1;
    events += header.event.empty() ? 0 : 1;
    pending.reset();
  }

  // Returns whether it is written as only perf would.
  bool AddFrame(std::string_view text) {
    const ScriptSymbol symbol = ParseScriptSymbol(text);
    const bool has_path = symbol.file.starts_with('/') || symbol.file.starts_with('[');
    paths += has_path ? 1 : 0;
    return has_path || symbol.has_offset || symbol.file == "inlined";
  }

  size_t telling = 0;
  size_t others = 0;
  size_t headers = 0;
  size_t tasks = 0;
  size_t times = 0;
  size_t events = 0;
  size_t paths = 0;
  bool has_banner = false;
  bool has_header = false;
  bool is_in_call_graph = false;
  std::optional<ScriptHeader> pending;
};

}  // namespace

ScriptLayout ScriptLayout::Of(std::string_view head) {
  LineCensus census;
  const std::vector<std::string> lines = HeadLines(head);
  for (const std::string& line : lines) census.Add(line);
  const auto is_usual = [&](size_t count) { return count > 0 && 2 * count >= census.headers; };
  return {.is_perf_script = (census.has_header || census.has_banner) && census.others <= census.telling,
          .has_task = is_usual(census.tasks),
          .has_time = is_usual(census.times),
          .has_event = is_usual(census.events),
          .has_files = census.paths > 0};
}

}  // namespace assay::profiles
