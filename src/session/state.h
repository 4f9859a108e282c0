#pragma once

#include <fmt/core.h>

#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "analysis/caveats.h"
#include "assay/session.h"
#include "base/workers.h"
#include "model/trace.h"
#include "sql/database.h"

namespace assay {

struct Session::State {
  explicit State(unsigned threads) : workers(threads) {}

  // `needed` is the narrowest purpose that answers the question.
  const Trace& For(Purpose needed) const {
    const bool is_enough =
        purpose == needed || purpose == Purpose::kAny || (purpose == Purpose::kTotals && needed != Purpose::kAny);
    if (!is_enough) throw Error("the trace was opened with a LoadOptions::purpose that leaves this question out");
    return trace;
  }

  const Trace& Linked() const {
    For(Purpose::kAny).Link();
    return trace;
  }

  const Trace& Detailed(std::string_view use, Purpose needed = Purpose::kAny) const {
    if (!For(needed).has_details)
      throw Error(fmt::format("{} needs a trace that was opened with LoadOptions::details", use));
    return trace;
  }

  // Adds what holds for every result.
  Report Timed(Report report) const { return WithSource(trace, std::move(report)); }

  Workers workers;
  std::vector<std::string> paths;
  Trace trace;
  Purpose purpose = Purpose::kAny;
  std::unique_ptr<Database> database;  // Opened by the first query.
  std::atomic<Database*> open_database = nullptr;
};

}  // namespace assay
