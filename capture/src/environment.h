#pragma once

namespace assay::capture {

// Starts a capture if ASSAY_CAPTURE asks for one. If it cannot, it says so, and the program runs without.
void StartFromEnvironment();

}  // namespace assay::capture
