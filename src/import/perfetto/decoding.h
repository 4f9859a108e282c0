#pragma once

#include "import/perfetto/context.h"
#include "import/perfetto/window.h"

namespace assay::perfetto {

// Decodes one sequence's packets of a window, in order. The global ones have been read.
Harvest DecodeShare(const Window& window, const Window::Share& share, Sequence& sequence, Context& context);

}  // namespace assay::perfetto
