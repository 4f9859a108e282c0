#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "assay/options.h"

// The values of options, as people write them. Each throws Error, with an example, for what it cannot read.
namespace assay::cli {

uint64_t ParseFrequency(const std::string& text);
TimeOffset ParseOffset(const std::string& text);
// As a fraction.
double ParseThreshold(std::string_view text);

}  // namespace assay::cli
