#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::apitrace::gl {

// What a shader reaches through a numbered unit or binding point.
enum class Port : uint8_t { kTexture, kImage, kUniformBuffer, kStorageBuffer, kCounterBuffer };
inline constexpr size_t kPorts = 5;

// A uniform or a block.
struct Declaration {
  std::string name;
  std::string type;
  std::optional<Port> port;
  bool is_array = false;
  bool has_initializer = false;
  std::optional<uint32_t> elements = 1;  // Unknown if it is not a plain number.
  std::optional<uint32_t> location;
  std::optional<uint32_t> binding;
};

struct ShaderInterface {
  // For a shader whose source is not known.
  static ShaderInterface Opaque() { return {.reaches_all = ~0ULL, .reads_matrices = true}; }

  std::vector<Declaration> declarations;
  std::bitset<kPorts> reaches_all;  // The declarations do not tell which of a port's units are used.
  bool reads_matrices = false;      // Those of the fixed pipeline.
};

// Runs no preprocessor, and errs towards more: every branch of an #if counts, and a macro may reach anything.
ShaderInterface ScanGlsl(std::string_view source);

// How many numbers a value of this type has, or 0 if it is not built in.
size_t ComponentsOf(std::string_view type);

}  // namespace assay::apitrace::gl
