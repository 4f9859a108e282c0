#include "assay/diff.h"

#include <cmath>
#include <optional>

#include "analysis/diff/comparison.h"
#include "export/flame_svg.h"
#include "session/state.h"

namespace assay {

struct Diff::State {
  explicit State(const DiffOptions& options) : options(options), rows(options, options.by) {
    if (options.flame && options.by != DiffKey::kPath) paths.emplace(options, DiffKey::kPath);
  }

  void Add(const Trace& trace, diff::Side side) {
    rows.Add(trace, side);
    if (paths) paths->Add(trace, side);
  }

  DiffOptions options;
  diff::RunSums rows;
  std::optional<diff::RunSums> paths;
};

Diff::Diff(const DiffOptions& options) : state_(std::make_unique<State>(options)) {
  if (!std::isfinite(options.threshold) || options.threshold < 0) throw Error("the threshold must be 0 or more");
}
Diff::Diff(Diff&&) noexcept = default;
Diff& Diff::operator=(Diff&&) noexcept = default;
Diff::~Diff() = default;

void Diff::AddBase(const Session& run) { state_->Add(run.state_->For(Purpose::kTotals), diff::Side::kBase); }
void Diff::AddHead(const Session& run) { state_->Add(run.state_->For(Purpose::kTotals), diff::Side::kHead); }

Report Diff::Judge() const {
  const diff::RunSums& rows = state_->rows;
  if (rows.base_runs() == 0 || rows.base_runs() == rows.runs().size()) throw Error("a diff needs a run on each side");
  return diff::ReportDiff(rows, state_->options);
}

void Diff::WriteSvg(const Sink& sink) const {
  if (!state_->options.flame) throw Error("a flame graph needs DiffOptions::flame");
  Report report = Judge();
  const diff::RunSums& paths = state_->paths ? *state_->paths : state_->rows;
  report.caveats.insert(report.caveats.begin(),
                        {Caveat::Kind::kScope,
                         "red is slower in self time, blue is faster, and grey is within the noise; widths are the "
                         "head's, so what was removed is not drawn"});
  WriteFlameSvg(diff::ChangeTree(paths, state_->options.threshold),
                paths.runs().front().file + " → " + paths.runs().back().file, report.caveats, sink);
}

}  // namespace assay
