#include "assay/error.h"
#include "bindings.h"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace assay::python;
  const nb::exception<assay::Error> error(module, "Error");
  error.attr("__doc__") = "Unreadable input, a bad option or query, or a failed write. Damage in a trace is no error.";
  module.attr("version") = ASSAY_VERSION;
  BindReports(module);
  BindOptions(module);
  BindSessions(module);
}
