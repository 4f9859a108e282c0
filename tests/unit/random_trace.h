#pragma once

#include <cstddef>
#include <string>

#include "support.h"

namespace assay::test {

// Valid JSON with every common phase, in no order and with many ties, crossings and loose ends. It is spelled in a few
// styles, as producers do, and its strings and arguments are full of text that looks like events.
std::string RandomTrace(Random& random, size_t events);

// Overwrites, inserts or removes a few bytes.
std::string Damage(std::string text, Random& random);

}  // namespace assay::test
