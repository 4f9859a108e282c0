#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "assay/arrow.h"
#include "assay/budgets.h"
#include "assay/diff.h"
#include "assay/error.h"
#include "assay/frames.h"
#include "assay/holdings.h"
#include "assay/options.h"
#include "assay/output.h"
#include "assay/report.h"

namespace assay {

/// Merged stacks, ready to be written. Valid while the session that made it lives.
class Flame {
 public:
  Flame(Flame&& other) noexcept;
  Flame& operator=(Flame&& other) noexcept;
  ~Flame();

  /// Totals and caveats. The verdict is set, to unmeasurable, when there is nothing to draw.
  const Report& report() const;
  /// The same, with a row for each distinct stack.
  Report Stacks() const;
  void WriteFolded(const Sink& sink) const;
  void WriteSvg(const Sink& sink) const;

 private:
  friend class Session;
  struct State;
  explicit Flame(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

/// One loaded trace, and the questions that it can answer.
///
///     assay::Session session = assay::Session::Open("trace.json.gz");
///     assay::WriteJson(session.Top({.limit = 10}), [](std::string_view text) { std::cout << text; });
class Session {
 public:
  /// Detects the format and compression by content. The path "-" is standard input. It may also be a stored trace,
  /// or a folder or archive, whose traces are merged.
  static Session Open(const std::string& path, const LoadOptions& options = {});
  /// The same for several paths, as one trace.
  static Session Merge(const std::vector<std::string>& paths, const LoadOptions& options = {});

  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  Holdings Holds() const;
  Report Summary(const Filter& filter = {}) const;
  Report Verify(const VerifyOptions& options = {}) const;
  Report Top(const TopOptions& options = {}) const;
  Report Tree(const TreeOptions& options = {}) const;
  Report Samples(const SamplesOptions& options = {}) const;
  /// Hardware-trace streams. Arm SPE's latencies and misses need `LoadOptions::details`.
  Report Aux(const AuxOptions& options = {}) const;
  Report Sched(const SchedOptions& options = {}) const;
  Report CriticalPath(const CriticalPathOptions& options = {}) const;
  Report Gpu(const GpuOptions& options = {}) const;
  /// Events in order of time. Their arguments need `LoadOptions::details`.
  Report Log(const LogOptions& options = {}) const;
  Report Frames(const FramesOptions& options = {}) const;
  /// These four need `LoadOptions::details`.
  Report Draws(const DrawsOptions& options = {}) const;
  /// Everything that one draw saw. Throws Error if there are draws, but not this one.
  Report DrawAt(uint64_t ordinal) const;
  /// The digest of the draws.
  Report Replay(const ReplayOptions& options = {}) const;
  /// Whether the other capture draws the same, and if not, where it first differs.
  Report Replay(const Session& other, const ReplayOptions& options = {}) const;
  Flame Fold(const FlameOptions& options = {}) const;

  /// Writes what the filter selects in another format, whole or not at all; the path "-" is standard output. The report
  /// says what was written, left out and changed. If it is unmeasurable, nothing was. Needs `LoadOptions::details`.
  Report Convert(const std::string& path, const ConvertOptions& options = {}) const;

  /// Judges each limit of each budget. Those on a query need `LoadOptions::details`.
  Report Check(const CheckOptions& options);
  /// The TOML of budgets that this trace meets with room to spare. Empty if it has nothing to measure.
  std::string ProposeBudgets() const;

  /// The name and columns of each table that SQL and ExportArrow read. Needs `LoadOptions::details`.
  Report Tables() const;
  /// Runs SQL statements, and gives a table for each that has rows to show; the last has the key "rows".
  /// The trace must have been opened with `LoadOptions::details`.
  Report Query(std::string_view sql);
  /// Makes a running Query throw. May be called from any thread.
  void CancelQuery();

 private:
  friend class Diff;
  friend class GuardedSql;
  friend class View;
  friend void ExportArrow(std::shared_ptr<const Session>, std::string_view, ArrowArrayStream*);
  struct State;
  explicit Session(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace assay
