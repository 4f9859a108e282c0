#pragma once

#include <string>

#include "import/gfxr/context.h"
#include "import/gfxr/descriptors.h"
#include "import/gfxr/objects.h"
#include "import/gfxr/passes.h"
#include "import/gfxr/pipelines.h"
#include "import/gfxr/side_files.h"

namespace assay::gfxr {

// Everything that commands can name. Handles are unique in a capture, so one serves for all of its VkDevices.
struct Device {
  Device(Context& shared, const std::string& trace_path) : context(shared), files(shared, trace_path) {}

  Context& context;
  SideFiles files;
  Objects objects{context};
  Descriptors descriptors{context, objects};
  Pipelines pipelines{context, objects, descriptors, files};
  Passes passes{context, objects};
};

}  // namespace assay::gfxr
