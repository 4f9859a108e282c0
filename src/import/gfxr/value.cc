#include "import/gfxr/value.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/decimal.h"

namespace assay::gfxr {

Value Value::operator[](std::string_view key) const {
  Value found;
  ForEachMemberWhile(json_, [&](std::string_view name, const JsonValue& value) {
    if (name == key) found = Value(value);
    return name != key;
  });
  return found;
}

Value Value::Extension(std::string_view type) const {
  Value link = (*this)["pNext"];
  for (int depth = 0; depth < kDeepestStructure && link.is_object(); ++depth, link = link["pNext"]) {
    if (link.StructureType() == type) return link;
  }
  return {};
}

std::string Value::StructureType() const {
  constexpr std::string_view kPrefix = "VK_STRUCTURE_TYPE_";
  const std::string type = (*this)["sType"].Text();
  return std::string(WithoutVendor(type).substr(WithoutVendor(type).starts_with(kPrefix) ? kPrefix.size() : 0));
}

std::vector<Value> Value::Elements() const {
  std::vector<Value> elements;
  ForEachElement(json_, [&](const JsonValue& element) { elements.emplace_back(element); });
  return elements;
}

std::optional<uint64_t> Value::AsUnsigned() const {
  std::string_view digits = json_.raw();
  const bool is_hex = is_string() && digits.starts_with("0x");
  if (is_hex) digits.remove_prefix(2);
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, is_hex ? 16 : 10);
  return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

std::string Value::Canonical() const {
  if (json_.kind == JsonKind::kTrue) return "1";
  if (json_.kind == JsonKind::kFalse) return "0";
  if (const std::optional<uint64_t> number = AsUnsigned()) return std::to_string(*number);
  const std::optional<Number> number = json_.kind == JsonKind::kNumber ? ParseNumber(json_.raw()) : std::nullopt;
  const bool is_float = number && number->kind == Number::Kind::kReal &&
                        std::abs(number->AsDouble()) <= std::numeric_limits<float>::max();
  return is_float ? fmt::format("{}", static_cast<float>(number->AsDouble())) : Text();
}

bool Value::HasFlag(uint64_t bit, std::string_view name) const {
  const std::optional<uint64_t> flags = AsUnsigned();
  return flags ? (*flags & bit) != 0 : json_.raw().find(name) != std::string_view::npos;
}

std::string_view WithoutVendor(std::string_view name) {
  for (const std::string_view vendor : {"_KHR", "KHR", "_EXT", "EXT", "_AMD", "AMD", "_NV", "NV"}) {
    if (name.ends_with(vendor)) return name.substr(0, name.size() - vendor.size());
  }
  return name;
}

std::string WordText(uint32_t bits) {
  const auto number = std::bit_cast<float>(bits);
  return bits == 0 || std::isnormal(number) ? fmt::format("{}", number) : fmt::format("{:#x}", bits);
}

}  // namespace assay::gfxr
