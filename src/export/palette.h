#pragma once

#include <array>
#include <string>
#include <string_view>

#include "assay/report.h"

namespace assay {

// As the pages' style sheets know it.
inline std::string_view ToneName(Tone tone) {
  static constexpr auto kNames = std::to_array<std::string_view>({"plain", "good", "warning", "bad"});
  return kNames.at(static_cast<size_t>(tone));
}

// Terminal colours, or none.
class Palette {
 public:
  explicit Palette(bool colour) : colour_(colour) {}

  std::string Bold(std::string_view text) const { return Paint("1", text); }
  std::string Dim(std::string_view text) const { return Paint("2", text); }
  std::string Accent(std::string_view text) const { return Paint("36", text); }

  std::string Toned(Tone tone, std::string_view text) const {
    if (tone == Tone::kPlain) return Bold(text);
    return Paint(tone == Tone::kGood ? "1;32" : tone == Tone::kWarning ? "1;33" : "1;31", text);
  }

 private:
  std::string Paint(std::string_view code, std::string_view text) const {
    if (!colour_ || text.empty()) return std::string(text);
    return std::string("\x1b[").append(code).append("m").append(text).append("\x1b[0m");
  }

  bool colour_;
};

}  // namespace assay
