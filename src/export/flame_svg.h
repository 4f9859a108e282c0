#pragma once

#include <span>
#include <string_view>

#include "assay/output.h"
#include "model/call_tree.h"

namespace assay {

// One file that needs nothing else. It is a whole picture without its script, which adds zoom and search.
void WriteFlameSvg(const CallTree& tree, std::string_view title, std::span<const Caveat> caveats, const Sink& sink);

}  // namespace assay
