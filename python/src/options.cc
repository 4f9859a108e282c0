#include <initializer_list>
#include <type_traits>

#include "analysis/comparable_name.h"
#include "assay/session.h"
#include "base/text.h"
#include "bindings.h"
#include "session/budget_file.h"

namespace assay::python {
namespace {

// The words are those of the command line, in the order of the values.
template <class Enum>
void BindChoice(nb::module_& module, const char* name, std::initializer_list<const char*> words) {
  nb::enum_<Enum> choice(module, name);
  for (std::underlying_type_t<Enum> value = 0; const char* const word : words) choice.value(word, Enum{value++});
}

}  // namespace

void BindOptions(nb::module_& module) {
  BindChoice<Tracks>(module, "Tracks", {"AUTO", "THREADS", "ASYNC", "ALL"});
  BindChoice<Weight>(module, "Weight", {"PERIOD", "COUNT"});
  BindChoice<TopOrder>(module, "TopOrder", {"SELF", "TOTAL", "COUNT", "P50", "P99", "MAX", "NAME"});
  BindChoice<SampleGroups>(module, "SampleGroups", {"FUNCTION", "ZONE"});
  BindChoice<Dependencies>(module, "Dependencies", {"AUTO", "CAUSES", "WAKEUPS", "FLOWS"});
  BindChoice<ReplayLevel>(module, "ReplayLevel", {"CALL", "SHADER", "UNIFORM", "RESOURCE", "STATE"});
  BindChoice<DiffKey>(module, "DiffKey", {"NAME", "PATH"});
  BindChoice<TargetFormat>(module, "TargetFormat",
                           {"AUTO", "PERFETTO", "JSON", "PPROF", "SPEEDSCOPE", "FOLDED", "ASSAY"});

  nb::class_<Moment>(module, "Moment").def_static("parse", Moment::Parse).def_ro("ns", &Moment::ns);

  using Patterns = std::vector<std::string>;
  nb::class_<Filter>(module, "Filter")
      .def(nb::init<std::optional<Moment>, std::optional<Moment>, Patterns, Patterns, Patterns, Tracks, bool,
                    std::optional<std::string>>(),
           nb::arg("start").none(), nb::arg("until").none(), nb::arg("processes"), nb::arg("threads"), nb::arg("names"),
           nb::arg("tracks"), nb::arg("samples"), nb::arg("event").none());

  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(nb::init<>())
      .def_rw("threads", &LoadOptions::threads)
      .def_rw("details", &LoadOptions::details)
      .def_rw("symfs", &LoadOptions::symfs)
      .def_rw("kallsyms", &LoadOptions::kallsyms)
      .def_rw("inlined_frames", &LoadOptions::inlined_frames)
      .def_rw("frequency_hz", &LoadOptions::frequency_hz)
      .def("add_offset", [](LoadOptions& self, const std::string& input, int64_t ns) {
        self.offsets.push_back({input, ns});
      });

  nb::class_<Budget>(module, "Budget").def_prop_ro("is_query", [](const Budget& self) {
    return self.subject == Budget::Subject::kQuery;
  });
  module.def("parse_budgets", ParseBudgets);
  module.def("read_budget_text", ReadBudgetText);
  module.def("comparable_name", ComparableName);
  module.def("printable", Printable);
}

}  // namespace assay::python
