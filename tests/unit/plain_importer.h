#pragma once

#include <string>
#include <vector>

#include "model/trace.h"

namespace assay::test {

// Slices, arguments, flows, counter values and the counts of findings, a line each, sorted. Slices are named by the
// byte offset of their event.
using Facts = std::vector<std::string>;

// The format's rules, applied as directly as possible on top of simdjson, in quadratic time. Shares no code with Assay.
Facts ImportPlainly(const std::string& json);

Facts FactsOf(const Trace& trace);

}  // namespace assay::test
