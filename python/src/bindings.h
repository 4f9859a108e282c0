#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <string>

#include "assay/arrow.h"
#include "assay/output.h"

// The module assay._core mirrors the C++ interface. Names, defaults and documentation are the Python package's job.
namespace assay::python {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void BindReports(nb::module_& module);
void BindOptions(nb::module_& module);
void BindSessions(nb::module_& module);

// What `write` gives its sink.
nb::str Written(const std::function<void(const Sink&)>& write);

// The capsule of the Arrow PyCapsule interface, around the stream that `start` makes.
nb::object StreamCapsule(const std::function<void(ArrowArrayStream*)>& start);

}  // namespace assay::python
