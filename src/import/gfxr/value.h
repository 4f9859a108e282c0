#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/json/scanner.h"

namespace assay::gfxr {

// GFXReconstruct numbers all objects in one sequence, and never reuses a number. 0 is the null handle.
using Handle = uint64_t;

// No Vulkan structure comes near this, even with its chain of extensions.
inline constexpr int kDeepestStructure = 32;

// An argument of a call, however the converter spelled it. What is absent reads as null, empty or 0.
class Value {
 public:
  Value() = default;
  explicit Value(JsonValue json) : json_(json) {}

  bool is_null() const { return json_.is_null(); }
  bool is_string() const { return json_.kind == JsonKind::kString; }
  bool is_array() const { return json_.kind == JsonKind::kArray; }
  bool is_object() const { return json_.kind == JsonKind::kObject; }

  // Takes time in proportion to the object's text.
  Value operator[](std::string_view key) const;
  // The structure of this type in the pNext chain, with the type as StructureType gives it.
  Value Extension(std::string_view type) const;
  // Its sType without the prefix and the vendor, such as "PIPELINE_LIBRARY_CREATE_INFO".
  std::string StructureType() const;
  std::vector<Value> Elements() const;

  template <class Visitor>
  void ForEachMember(const Visitor& visit) const {
    assay::ForEachMember(json_, [&](std::string_view key, const JsonValue& value) { visit(key, Value(value)); });
  }

  std::string Text() const { return is_null() ? std::string() : json_.Text(); }
  // From a whole number, or from a string with one in decimal or hexadecimal.
  std::optional<uint64_t> AsUnsigned() const;
  uint64_t Unsigned() const { return AsUnsigned().value_or(0); }
  // One spelling for all layouts: flags in decimal, booleans as 0 or 1, and floats in their fewest digits.
  std::string Canonical() const;
  // Whether these flags have a bit, which `--expand-flags` gives by a name that contains `name`.
  bool HasFlag(uint64_t bit, std::string_view name) const;

 private:
  JsonValue json_;
};

// "vkCmdDrawIndirectCount" for "vkCmdDrawIndirectCountKHR", and "LOGIC_OP" for "LOGIC_OP_EXT".
std::string_view WithoutVendor(std::string_view name);

// 32 bits of unknown type: a float if they make an ordinary one, and otherwise in hexadecimal. Nothing is rounded.
std::string WordText(uint32_t bits);

}  // namespace assay::gfxr
