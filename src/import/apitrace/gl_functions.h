#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "model/graphics.h"

namespace assay::apitrace::gl {

struct Step;

// What becomes of a call while a display list is being compiled.
enum class Listing : uint8_t {
  kRuns,  // At once, and is not stored.
  kStored,
  kNamesObjects,  // Its arguments are ids or locations, so only its effect may be compared.
  kAttribute,
  kGeometry,  // It draws, and leaves no state behind.
  kArrays,    // The same, from the arrays as they are at that time.
  kCallsLists,
};

struct Rule {
  // Without vendor suffixes and "gl". "A{,b} C" stands for A, Ab and C.
  std::string_view names;
  void (*run)(const Step& step) = nullptr;
  Listing listing = Listing::kRuns;
  uint32_t variant = 0;  // For `run` to tell functions apart.
};
using Rules = std::vector<Rule>;

Rules WindowSystemRules();
Rules ProgramRules();
Rules UniformRules();
Rules MatrixRules();
Rules BufferRules();
Rules VertexArrayRules();
Rules ImmediateRules();
Rules TextureRules();
Rules FramebufferRules();
Rules SettingRules();
Rules CapabilityRules();
Rules ListRules();
Rules DrawRules();

struct Function {
  CallEffect effect = CallEffect::kUnmodelled;
  const Rule* rule = nullptr;  // Null unless it is modelled.
  StringId name;
  std::string core_name;  // Without a vendor suffix.
  Digest digest;          // Of the core name.
};

Function Resolve(std::string_view name, StringId interned);

}  // namespace assay::apitrace::gl
