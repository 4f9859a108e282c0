#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>

namespace assay::recorder {

// One "%08.3lf" of a format.
struct Conversion {
  std::string_view flags;
  std::string_view length;
  char type;
};

// Signed for "d" and "i", text for "s", real for "f", and otherwise unsigned. A conversion that gets nothing stays in
// the message as it was written.
using Argument = std::variant<std::monostate, int64_t, uint64_t, double, std::string_view>;

// Formats as C would, without letting C see the format. Widths and precisions stop at 128.
std::string FormatMessage(std::string_view format, const std::function<Argument(const Conversion&)>& next);

}  // namespace assay::recorder
