#include "writer.h"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <utility>

#include "errors.h"
#include "small_file.h"

namespace assay::capture {
namespace {

constexpr std::chrono::milliseconds kPause(5);

// A new thread inherits the mask, so there is no moment at which it could take one of the program's signals.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;

 private:
  sigset_t before_;
};

// After main has called pthread_exit, the process lives as long as any thread does. Its first thread stays as a zombie.
bool IsLastThread() {
  const std::string status = ReadSmallFile("/proc/self/status");
  return status.find("\nState:\tZ") != std::string::npos && status.find("\nThreads:\t2\n") != std::string::npos;
}

}  // namespace

Writer::Writer(const Settings& settings, std::unique_ptr<TraceFile> file, Hooks hooks)
    : settings_(settings), file_(std::move(file)), hooks_(hooks), collector_(settings) {
  const AllSignalsBlocked blocked;
  thread_ = std::thread(&Writer::Run, this);
}

bool Writer::Add(std::shared_ptr<ThreadLog> log) {
  const std::lock_guard lock(mutex_);
  if (is_stopping_) return false;
  arrivals_.push_back(std::move(log));
  return true;
}

void Writer::Fail(int error) {
  const std::lock_guard lock(mutex_);
  if (error_ == 0) error_ = error;
  is_stopping_ = true;
  changed_.notify_all();
}

int Writer::Flush() {
  std::unique_lock lock(mutex_);
  const uint64_t ticket = ++flushes_asked_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return flushes_done_ >= ticket || has_ended_; });
  return error_;
}

int Writer::Stop() {
  RequestStop();
  // The last thread to end runs the exit handlers, and that may be this one.
  if (thread_.joinable()) thread_.get_id() == std::this_thread::get_id() ? thread_.detach() : thread_.join();
  const std::lock_guard lock(mutex_);
  return error_;
}

void Writer::Run() {
  hooks_.on_start();
  pthread_setname_np(pthread_self(), "assay-capture");
  Fail(ErrorOf([&] { WriteUntilStopped(); }));
  // After a failure there may be threads with timers that it has not met.
  ErrorOf([&] { AdoptArrivals(); });
  collector_.StopSampling();

  const std::lock_guard lock(mutex_);
  if (error_ == 0) error_ = ErrorOf([&] { file_->Finish(); });
  if (error_ != 0) {
    hooks_.on_failure();
    // Until the first flush, it is the error of the call that starts the capture.
    if (flushes_done_ > 0) Warn("stopped writing", file_->path().c_str(), error_);
  }
  has_ended_ = true;
  changed_.notify_all();
}

void Writer::WriteUntilStopped() {
  constexpr uint64_t kRoundsBetweenChecks = 50;
  for (uint64_t round = 1;; ++round) {
    if (round % kRoundsBetweenChecks == 0 && IsLastThread()) RequestStop();
    std::unique_lock lock(mutex_);
    const uint64_t flushes = flushes_asked_;
    const bool is_last = is_stopping_;
    lock.unlock();

    const uint64_t complete_until = ReadNs(CLOCK_MONOTONIC);
    AdoptArrivals();
    const bool is_urgent = collector_.Collect();
    if (!collector_.packets().empty()) file_->Append(collector_.packets(), ProcessStream::Trailer(complete_until));
    if (is_last) return;

    lock.lock();
    if (std::exchange(flushes_done_, flushes) != flushes) changed_.notify_all();
    if (!is_urgent) changed_.wait_for(lock, kPause, [&] { return is_stopping_ || flushes_asked_ > flushes_done_; });
  }
}

void Writer::AdoptArrivals() {
  std::vector<std::shared_ptr<ThreadLog>> arrivals;
  {
    const std::lock_guard lock(mutex_);
    arrivals.swap(arrivals_);
  }
  for (std::shared_ptr<ThreadLog>& log : arrivals) collector_.Adopt(std::move(log));
}

}  // namespace assay::capture
