#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "collector.h"
#include "settings.h"
#include "thread_log.h"
#include "trace_file.h"

namespace assay::capture {

// One capture's background thread. Only it writes to the file, and it blocks every signal, so that SIGPIPE and SIGXFSZ
// never reach the program. Errors are errno values, and the first ends the writing.
class Writer {
 public:
  struct Hooks {
    void (*on_start)();
    void (*on_failure)();
  };

  // The hooks run on the new thread. Throws std::system_error.
  Writer(const Settings& settings, std::unique_ptr<TraceFile> file, Hooks hooks);
  ~Writer() { Stop(); }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  const Settings& settings() const { return settings_; }

  // False if it is too late.
  bool Add(std::shared_ptr<ThreadLog> log);
  // Ends the capture with a mark that the rest is missing.
  void Fail(int error);
  int Flush();
  int Stop();
  // In a forked child, which has no such thread. Nothing else may be called afterwards, nor the destructor.
  void Disown() { file_->Close(); }

 private:
  void RequestStop() { Fail(0); }
  void Run();
  void WriteUntilStopped();
  void AdoptArrivals();

  const Settings settings_;
  const std::unique_ptr<TraceFile> file_;
  const Hooks hooks_;
  Collector collector_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<ThreadLog>> arrivals_;
  uint64_t flushes_asked_ = 0;
  uint64_t flushes_done_ = 0;
  bool is_stopping_ = false;
  bool has_ended_ = false;
  int error_ = 0;

  std::thread thread_;
};

}  // namespace assay::capture
