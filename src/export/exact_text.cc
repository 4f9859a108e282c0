#include "export/exact_text.h"

#include <fmt/format.h>

#include <cmath>

namespace assay {

std::string ExactText(const Value& value) {
  if (const auto* integer = std::get_if<Int128>(&value)) return fmt::to_string(*integer);
  if (const auto* text = std::get_if<std::string_view>(&value)) return std::string(*text);
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "true" : "false";
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return "";
  if (std::isnan(*real)) return "NaN";
  if (std::isinf(*real)) return *real > 0 ? "Infinity" : "-Infinity";
  return fmt::to_string(*real);
}

}  // namespace assay
