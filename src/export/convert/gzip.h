#pragma once

#include <functional>

#include "assay/output.h"

namespace assay::convert {

// Runs `write` through gzip into `sink`.
void WriteGzipped(const Sink& sink, const std::function<void(const Sink&)>& write);

}  // namespace assay::convert
