#pragma once

#include "analysis/view/layout.h"

namespace assay::view {

// All that the trace says about one item. Throws Error if there is no such item.
Inspection Inspect(const Layout& layout, Item item, bool in_full);

}  // namespace assay::view
