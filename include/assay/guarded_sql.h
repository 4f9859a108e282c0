#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "assay/report.h"

namespace assay {

class Session;

struct SqlLimits {
  uint64_t memory_bytes = uint64_t{2} << 30;  ///< For DuckDB's tables, joins and sorts. Nothing spills to disk.
  size_t rows = 1000;                         ///< Of each result. Its footer says if there were more.
};

/// As Session::Query, for SQL that may not touch files, load extensions or change settings.
class GuardedSql {
 public:
  /// The session needs `LoadOptions::details`, and must outlive this.
  explicit GuardedSql(const Session& session, const SqlLimits& limits = {});
  GuardedSql(GuardedSql&& other) noexcept;
  GuardedSql& operator=(GuardedSql&& other) noexcept;
  ~GuardedSql();

  Report Query(std::string_view sql);
  /// Makes a running Query throw. May be called from any thread.
  void Cancel();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
