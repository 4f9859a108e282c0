#pragma once

#include <stdexcept>

namespace assay {

/// What ends an operation: unreadable input, an unknown format, a bad option or query, a failed write.
/// Damage inside a trace is never an Error. It is a finding, and the rest of the trace loads.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace assay
