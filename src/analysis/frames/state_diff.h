#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/frames/draw_keys.h"
#include "model/trace.h"

namespace assay {

struct FieldDifference {
  Level level;
  std::string field;
  std::optional<std::string_view> a;  // Nothing if it is unbound or at its default.
  std::optional<std::string_view> b;
};

struct DrawIn {
  const Trace& trace;
  const Draw& draw;
};

// By level, and then by field. With `first_level_only`, those of the first level that has any.
std::vector<FieldDifference> DifferencesOf(DrawIn a, DrawIn b, LevelSet levels, bool first_level_only);

// The lines that differ and two around them, in the unified form.
std::vector<std::string> TextDiff(std::string_view a, std::string_view b);

std::vector<std::string_view> LinesOf(std::string_view text);

}  // namespace assay
