#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

#include "ring.h"
#include "settings.h"

namespace assay::capture {

// Has SIGPROF interrupt one thread as it uses CPU time, and notes its call stack. A timer of CPU time leaves a sleeping
// thread alone. The samples have their own ring, as the signal may come while the thread is adding an event.
class Sampler {
 public:
  // For the process. Throws std::system_error if the program handles the signal itself.
  static void TakeSignal();
  static void ReturnSignal();
  // After this, a signal that is still on its way does nothing.
  static void ForgetThisThread();

  // On the thread to be sampled. Throws std::system_error.
  explicit Sampler(const Settings& settings);
  ~Sampler();
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  // From any thread, any number of times.
  void StopTimer();
  Ring& samples() { return samples_; }

 private:
  static void OnSignal(int signal, siginfo_t* info, void* context);
  void AddSample(const ucontext_t& context);

  Ring samples_;
  const TickSource clock_;
  uintptr_t stack_start_ = 0;
  uintptr_t stack_end_ = 0;
  timer_t timer_ = {};
  std::atomic<bool> has_timer_ = false;
};

}  // namespace assay::capture
