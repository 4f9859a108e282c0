#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/output.h"
#include "base/workers.h"
#include "export/convert/edges.h"
#include "export/convert/tally.h"
#include "model/trace.h"

namespace assay::convert {

// A stretch of the output that one worker formats.
struct Piece {
  size_t number;  // Counts up through the job.
  std::string bytes;
  Tally tally;
};

// What a writer works with. Pieces are formatted side by side and written in order. Where they are cut does not
// depend on the workers, so neither does the output.
class Job {
 public:
  Job(const Trace& trace, const Workers& workers, Sink sink) : trace(trace), workers(workers), sink(std::move(sink)) {}

  // Formats the numbers below `count`.
  void WriteRanges(size_t count, const std::function<void(RowRange, Piece&)>& format);
  // Formats the edges that `next` gives, until it has none.
  void WriteEdges(const std::function<std::optional<Edge>()>& next,
                  const std::function<void(std::span<const Edge>, Piece&)>& format);
  // Runs `format` on this thread, for what cannot be cut. It calls `Drain` as it goes.
  void WriteInOrder(const std::function<void(Piece&)>& format);
  // Writes what the piece has, if that is much.
  void Drain(Piece& piece);

  const Trace& trace;
  const Workers& workers;
  Sink sink;
  Tally tally;

 private:
  size_t slots() const { return 2 * workers.size(); }
  void Run(const std::function<bool(size_t slot)>& claim, const std::function<void(size_t slot, Piece&)>& format);
  void Commit(Piece& piece);

  size_t pieces_ = 0;
};

}  // namespace assay::convert
