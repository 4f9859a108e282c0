#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "assay/options.h"
#include "assay/output.h"
#include "assay/report.h"

namespace assay {

class Session;

enum class DiffKey : uint8_t { kName, kPath };

struct DiffOptions {
  Filter filter;
  DiffKey by = DiffKey::kName;
  Weight weight = Weight::kPeriod;
  double threshold = 0.05;   ///< Smaller changes are ignored.
  bool exact_names = false;  ///< Keeps step numbers and addresses in names.
  bool inlined_frames = false;
  bool flame = false;  ///< Keeps what WriteSvg needs.
  size_t limit = 0;    ///< The most rows to give; 0 for all.
};

/// What got slower between two sets of runs. It keeps only sums, so each session may go once it has been added.
///
///     assay::Diff diff;
///     for (const std::string& path : before) diff.AddBase(assay::Session::Open(path));
///     for (const std::string& path : after) diff.AddHead(assay::Session::Open(path));
///     assay::Report report = diff.Judge();
class Diff {
 public:
  explicit Diff(const DiffOptions& options = {});
  Diff(Diff&& other) noexcept;
  Diff& operator=(Diff&& other) noexcept;
  ~Diff();

  void AddBase(const Session& run);
  void AddHead(const Session& run);

  /// The verdict is fail if something got slower. It is unmeasurable if the sides have nothing in common, or if lost
  /// data could hide or explain a change. Throws Error if a side has no run.
  Report Judge() const;
  /// A flame graph in the colours of change. Needs `DiffOptions::flame`.
  void WriteSvg(const Sink& sink) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
