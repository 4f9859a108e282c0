#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "assay/guarded_sql.h"
#include "assay/report.h"
#include "base/workers.h"
#include "model/trace.h"

namespace assay {

// A DuckDB database in memory, whose tables are one trace.
class Database {
 public:
  // The trace must have details. Both arguments must outlive the database. With limits, SQL is also
  // kept from files, extensions and settings.
  Database(const Trace& trace, const Workers& workers, const std::optional<SqlLimits>& limits = {});
  ~Database();

  // A table for each statement that gives rows. Throws Error at the first that fails.
  std::vector<Table> Run(std::string_view sql);
  // Safe in a signal handler.
  void Cancel();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
