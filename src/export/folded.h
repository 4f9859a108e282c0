#pragma once

#include <functional>
#include <string_view>

#include "assay/output.h"
#include "model/call_tree.h"

namespace assay {

// Visits each stack that has self time, spelled "a;b;c", in the byte order of the folded lines.
// In names, ';' becomes "\x3b" and control characters are escaped.
void ForEachFoldedStack(const CallTree& tree, const std::function<void(std::string_view stack, Int128 self)>& visit);

void WriteFolded(const CallTree& tree, const Sink& sink);

}  // namespace assay
