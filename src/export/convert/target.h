#pragma once

#include <string_view>

#include "assay/options.h"

namespace assay::convert {

struct Target {
  TargetFormat format;
  bool is_gzipped;

  std::string_view name() const;
  bool is_binary() const;
  bool is_profile() const;
};

// Reads the word after --to, in any case. Throws Error, with the choices, if it is none of them.
TargetFormat ParseTargetFormat(std::string_view word);

// `format`, or for kAuto what the extension says. Throws Error, with the choices, if it says nothing.
Target ResolveTarget(std::string_view path, TargetFormat format);

}  // namespace assay::convert
