#pragma once

#include <string>
#include <string_view>

namespace assay {

// The name with "*" for each number that differs from run to run: "ProfilerStep#*", "<Model at 0x*>", "train.py(*)".
// Other numbers tell things apart, as in "conv2d" and "layer 3", and stay.
std::string ComparableName(std::string_view name);

}  // namespace assay
