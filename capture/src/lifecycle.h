#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "assay/capture.h"
#include "thread_log.h"
#include "trace_file.h"

// Starts and stops the process's capture, and joins threads to it. Errors are errno values.
namespace assay::capture {

// It has no destructor, so that using it costs no check, and it is there for the whole of a thread's exit.
struct ThreadState {
  uint64_t capture = 0;      // The one that `log` is for.
  ThreadLog* log = nullptr;  // Null if the thread is not being recorded.
  uint64_t depth = 0;        // Of its zones, recorded or not.
  uint64_t context = 0;
  bool has_context = false;
  bool is_muted = false;
  uint8_t name_size = 0;
  std::array<char, 64> name = {};
};

inline constinit thread_local ThreadState this_thread;
// Each capture has a new number. Zero while there is none.
inline constinit std::atomic<uint64_t> running_capture = 0;

// Keeps the thread from joining or leaving a capture while the library is at work on it. A program's allocator may have
// zones of its own, and so call back in.
class Muted {
 public:
  Muted() : was_muted_(std::exchange(this_thread.is_muted, true)) {}
  ~Muted() { this_thread.is_muted = was_muted_; }
  Muted(const Muted&) = delete;
  Muted& operator=(const Muted&) = delete;

 private:
  bool was_muted_;
};

int Start(const std::function<std::unique_ptr<TraceFile>()>& open_file, const assay_options& options);
int Stop();
int Flush();
// Ends the capture, because something could not be recorded.
void Fail(int error);
// Leaves nothing that points into the library, which may be about to be unloaded.
void ShutDown();

[[gnu::cold]] void JoinRunningCapture();

[[gnu::always_inline]] inline ThreadLog* CurrentLog() {
  if (this_thread.capture != running_capture.load(std::memory_order_relaxed)) [[unlikely]]
    JoinRunningCapture();
  return this_thread.log;
}

}  // namespace assay::capture
