#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "assay/guarded_sql.h"
#include "server/exchange.h"

namespace assay::server {

// SQL from the page, one query at a time. Thread-safe.
class SqlConsole {
 public:
  SqlConsole(const Session& session, uint64_t memory_bytes) : session_(session), memory_bytes_(memory_bytes) {}

  Reply Run(std::string_view sql);
  // Returns once the running query, if there is one, has ended.
  void Cancel();

 private:
  const Session& session_;
  uint64_t memory_bytes_;
  std::mutex running_;
  std::optional<GuardedSql> sql_;  // Started by the first query.
  std::atomic<bool> is_started_ = false;
  std::atomic<uint64_t> phase_ = 0;  // Odd while a query runs.
};

}  // namespace assay::server
