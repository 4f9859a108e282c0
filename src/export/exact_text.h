#pragma once

#include <string>

#include "assay/report.h"

namespace assay {

// A value in full: integers with every digit, and doubles with as many as it takes to read them back. Unknown is empty.
std::string ExactText(const Value& value);

}  // namespace assay
