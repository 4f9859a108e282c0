#pragma once

#include <cstddef>
#include <cstdint>

#include "assay/capture.h"
#include "clock.h"

namespace assay::capture {

// The options as they are applied.
struct Settings {
  static Settings From(const assay_options& options);

  size_t buffer_bytes;  // A power of two.
  uint32_t sample_hertz;
  TickSource clock;
};

}  // namespace assay::capture
