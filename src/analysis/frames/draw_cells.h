#pragma once

#include <fmt/core.h>

#include <string>

#include "assay/report.h"
#include "model/trace.h"

namespace assay {

inline Value TextCell(const Trace& trace, StringId text) { return text ? Value(trace.dictionary[text]) : Value(); }
inline Value KnownCell(int64_t number) { return OrNull(KnownTime(number)); }

// "frame 2, scene/opaque"
inline std::string PlaceOf(const Trace& trace, const Draw& draw) {
  return fmt::format("frame {}{}{}", draw.frame, draw.markers ? ", " : "", trace.dictionary[draw.markers]);
}

}  // namespace assay
