#pragma once

#include <string>
#include <string_view>

#include "import/perfetto/context.h"

// These add to `Context::arguments`.
namespace assay::perfetto {

// As "debug.NAME", with dots and brackets for what is nested.
void AddAnnotation(std::string_view annotation, Context& context);
// A DebugAnnotation.NestedValue or a ChromeTracedValue.
void AddNestedValue(const std::string& key, std::string_view value, Context& context);
// As its parts, or as text if it is no JSON.
void AddJsonText(const std::string& key, std::string_view json, Context& context);

// For the fields of a TrackEvent that hold source locations and log messages.
void AddTypedArgument(const Field& field, Context& context);

}  // namespace assay::perfetto
