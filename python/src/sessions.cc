#include <nanobind/stl/filesystem.h>

#include <chrono>
#include <filesystem>
#include <thread>
#include <utility>

#include "assay/session.h"
#include "base/output_file.h"
#include "bindings.h"

namespace assay::python {
namespace {

using Patterns = std::vector<std::string>;
using Path = std::filesystem::path;

template <class Result, class Options>
Options OptionsOf(Result (Session::*)(const Options&) const);

// A method that takes the members of its options as arguments.
template <auto kMethod, class... Members>
auto Ask(const Session& session, Members... members) {
  return (session.*kMethod)(decltype(OptionsOf(kMethod)){std::move(members)...});
}

// Python handles signals only when asked, and only on its main thread, so that is where Ctrl-C can end a load.
Session Open(const std::vector<Path>& paths, LoadOptions options) {
  constexpr std::chrono::milliseconds kPause(100);
  using Clock = std::chrono::steady_clock;
  options.on_progress = [caller = std::this_thread::get_id(), next = Clock::now() + kPause,
                         kPause](const auto&) mutable {
    if (std::this_thread::get_id() != caller || Clock::now() < next) return;
    next = Clock::now() + kPause;
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  return Session::Merge({paths.begin(), paths.end()}, options);
}

template <class Source, auto kWrite>
nb::str WrittenBy(const Source& source) {
  return Written([&](const Sink& sink) { (source.*kWrite)(sink); });
}

void BindAnalyses(nb::class_<Session>& session) {
  const WithoutGil unlocked;
  session.def("summary", &Session::Summary, unlocked)
      .def("verify", Ask<&Session::Verify, bool, Patterns>, unlocked)
      .def("counts_inlined_frames", [](const Session& session) { return session.Holds().counts_inlined_frames; })
      .def("top", Ask<&Session::Top, Filter, TopOrder, Weight, size_t, bool>, unlocked)
      .def("tree", Ask<&Session::Tree, Filter, Weight, bool, bool, size_t, bool>, unlocked)
      .def("fold", Ask<&Session::Fold, Filter, Weight, bool, bool>, nb::keep_alive<0, 1>(), unlocked)
      .def("samples", Ask<&Session::Samples, Filter, SampleGroups, size_t, bool, std::optional<int64_t>>, unlocked)
      .def("aux", Ask<&Session::Aux, Filter, size_t>, unlocked)
      .def("sched", Ask<&Session::Sched, Filter, bool, size_t>, unlocked)
      .def("critical_path", Ask<&Session::CriticalPath, Filter, Dependencies, size_t>, unlocked)
      .def("gpu", Ask<&Session::Gpu, Filter, Patterns, size_t>, unlocked)
      .def("log", Ask<&Session::Log, Filter, Patterns, Patterns, size_t>, unlocked)
      .def("frames", Ask<&Session::Frames, Filter, std::optional<int64_t>, size_t>, unlocked)
      .def("draws", Ask<&Session::Draws, Filter, std::optional<uint32_t>, size_t>, unlocked)
      .def("draw_at", &Session::DrawAt, unlocked)
      .def(
          "replay",
          [](const Session& self, const Session* other, std::optional<ReplayLevel> level,
             std::optional<std::string> expect, size_t limit, std::optional<std::string> images) {
            const ReplayOptions options = {level, std::move(expect), limit, std::move(images)};
            return other != nullptr ? self.Replay(*other, options) : self.Replay(options);
          },
          nb::arg("other").none(), nb::arg("level").none(), nb::arg("expect").none(), nb::arg("limit"),
          nb::arg("images").none(), unlocked)
      .def(
          "check",
          [](Session& self, std::vector<Budget> budgets, Patterns allow) {
            return self.Check({std::move(budgets), std::move(allow)});
          },
          unlocked)
      .def("propose_budgets", &Session::ProposeBudgets, unlocked);
}

}  // namespace

void BindSessions(nb::module_& module) {
  const WithoutGil unlocked;
  nb::class_<Flame>(module, "Flame")
      .def("stacks", &Flame::Stacks, unlocked)
      .def_prop_ro("report", &Flame::report)
      .def("folded", WrittenBy<Flame, &Flame::WriteFolded>)
      .def("svg", WrittenBy<Flame, &Flame::WriteSvg>);

  nb::class_<Session> session(module, "Session");
  BindAnalyses(session);
  session.def_static("open", Open, unlocked)
      .def("query", &Session::Query, unlocked)
      .def("cancel_query", &Session::CancelQuery)
      .def("tables", &Session::Tables, unlocked)
      .def("stream",
           [](const std::shared_ptr<const Session>& self, std::string_view table) {
             return StreamCapsule([&](ArrowArrayStream* stream) { ExportArrow(self, table, stream); });
           })
      .def(
          "convert",
          [](const Session& self, const Path& path, const Filter& filter, TargetFormat to, Weight weight) {
            return self.Convert(path, {filter, to, weight});
          },
          unlocked);

  nb::class_<Diff>(module, "Diff")
      .def("__init__",
           [](Diff* self, const Filter& filter, DiffKey by, Weight weight, double threshold, bool exact_names,
              bool inlined, bool flame, size_t limit) {
             new (self) Diff({filter, by, weight, threshold, exact_names, inlined, flame, limit});
           })
      .def("add_base", &Diff::AddBase, unlocked)
      .def("add_head", &Diff::AddHead, unlocked)
      .def("judge", &Diff::Judge, unlocked)
      .def("svg", WrittenBy<Diff, &Diff::WriteSvg>);

  module.def("refuse_to_replace", [](const Path& input, const Path& output) { RefuseToReplace(input, output); });
  module.def(
      "write_file",
      [](const Path& path, std::string_view text) { WriteFile(path, [&](const Sink& sink) { sink(text); }); },
      unlocked);
}

}  // namespace assay::python
