#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "assay/session.h"
#include "assay/view.h"
#include "server/sql_console.h"

namespace assay::server {

// The trace that is being viewed, and the runs to compare it with.
struct Subject {
  Subject(Session trace, std::vector<Session> earlier, uint64_t sql_bytes)
      : session(std::move(trace)), bases(std::move(earlier)), console(session, sql_bytes) {}

  Session session;
  std::vector<Session> bases;
  Holdings holds = session.Holds();
  Report verified = session.Verify();
  View view{session};
  SqlConsole console;
  std::mutex analysing;  // One analysis at a time, as each may take memory in proportion to the trace.
};

}  // namespace assay::server
