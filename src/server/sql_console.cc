#include "server/sql_console.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

#include "base/units.h"
#include "server/report_json.h"

namespace assay::server {
namespace {

// DuckDB's own limit leaves out the values in flight, such as those of repeat(). While this lives, the kernel refuses
// the process more than so many further bytes.
class MemoryCeiling {
 public:
  explicit MemoryCeiling(uint64_t further_bytes) {
    getrlimit(RLIMIT_DATA, &before_);
    constexpr int kDataField = 6;
    uint64_t pages = 0;
    std::ifstream figures("/proc/self/statm");
    for (int field = 0; field < kDataField; ++field) figures >> pages;
    const rlimit ceiling = {std::min<rlim_t>(before_.rlim_cur, pages * getpagesize() + further_bytes),
                            before_.rlim_max};
    if (figures) setrlimit(RLIMIT_DATA, &ceiling);
  }
  MemoryCeiling(const MemoryCeiling&) = delete;
  MemoryCeiling& operator=(const MemoryCeiling&) = delete;
  ~MemoryCeiling() { setrlimit(RLIMIT_DATA, &before_); }

 private:
  rlimit before_{};
};

}  // namespace

Reply SqlConsole::Run(std::string_view sql) {
  const std::unique_lock lock(running_, std::try_to_lock);
  if (!lock) return Refusal(409, "another query is running");
  ++phase_;
  const absl::Cleanup end = [&] { ++phase_; };
  if (!sql_) sql_.emplace(session_, SqlLimits{.memory_bytes = memory_bytes_});
  is_started_ = true;
  try {
    constexpr uint64_t kForOtherRequests = uint64_t{512} << 20;
    const MemoryCeiling ceiling(2 * memory_bytes_ + kForOtherRequests);
    return {ReportJson(sql_->Query(sql))};
  } catch (const std::bad_alloc&) {
    return Refusal(400, fmt::format("the query needs over {} of memory; see --sql-memory", FormatBytes(memory_bytes_)));
  }
}

void SqlConsole::Cancel() {
  // DuckDB forgets an interruption that comes between two statements.
  for (const uint64_t phase = phase_; phase % 2 == 1 && phase == phase_;) {
    if (is_started_) sql_->Cancel();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace assay::server
