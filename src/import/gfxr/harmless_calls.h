#pragma once

#include <string_view>

namespace assay::gfxr {

// Whether a function, named without its vendor, is known to change nothing that is compared. Writes to mapped memory
// are no calls; they are a gap of every capture.
bool IsHarmless(std::string_view function);

}  // namespace assay::gfxr
