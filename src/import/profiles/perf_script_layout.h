#pragma once

#include <string_view>

#include "import/profiles/perf_script_lines.h"

namespace assay::profiles {

// The fields that a text's first samples have. A later line that lacks one is damaged, and not a sample of its own.
struct ScriptLayout {
  static ScriptLayout Of(std::string_view head);

  bool Fits(const ScriptHeader& header) const {
    return (!has_task || !header.tid.empty()) && (!has_time || !header.time.empty()) &&
           (!has_event || !header.event.empty());
  }

  bool is_perf_script = false;
  bool has_task = false;
  bool has_time = false;
  bool has_event = false;
  bool has_files = false;  // After each symbol.
};

inline bool IsScriptComment(std::string_view line) { return line == "#" || line.starts_with("# "); }

}  // namespace assay::profiles
