#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.h"
#include "model/findings.h"

namespace assay::recorder {

// Memory as Intel HEX or Motorola S-records.
struct TextDump {
  struct Range {
    uint64_t address;
    std::string bytes;
  };

  std::vector<Range> ranges;  // By address. A line that cannot be read leaves a hole between two.
  Findings findings;
  uint64_t bad_bytes = 0;  // Of those lines.
};

bool LooksLikeTextDump(std::string_view head);

// Stops after `most_bytes` of text.
TextDump ReadTextDump(Input& input, uint64_t most_bytes);

}  // namespace assay::recorder
