#include <assay/capture.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <thread>

#include "scenarios.h"

namespace scenarios {
namespace {

int64_t CpuMilliseconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

[[gnu::noinline]] void Spin(int milliseconds) {
  for (const int64_t until = CpuMilliseconds() + milliseconds; CpuMilliseconds() < until;) {
    for (int step = 0; step < 1'000'000; ++step) asm volatile("");
  }
}

[[gnu::noinline]] void OnFirstThread() {
  ASSAY_ZONE("first");
  Spin(150);
}

[[gnu::noinline]] void OnSecondThread() {
  ASSAY_ZONE("second");
  Spin(150);
}

// Prints what a sleep gives, which a signal would interrupt.
void SpinAndSleep(Words) {
  const std::jthread second(OnSecondThread);
  const std::jthread sleeper([] {
    ASSAY_ZONE("asleep");
    Print(usleep(150'000));
  });
  OnFirstThread();
}

[[gnu::noinline]] void Descend(int depth) { depth == 0 ? Spin(100) : Descend(depth - 1); }

void DeepStack(Words) {
  ASSAY_ZONE("deep");
  Descend(1000);
}

// Code without frame pointers may keep anything in that register.
void WildFramePointer(Words) {
  ASSAY_ZONE("wild");
#ifdef __x86_64__
  struct {
    const void* caller;
    uintptr_t return_address;
  } cycle = {&cycle, 0x1234};
  for (const uintptr_t value : {uintptr_t{8}, ~uintptr_t{7}, reinterpret_cast<uintptr_t>(&cycle)}) {
    for (const int64_t until = CpuMilliseconds() + 50; CpuMilliseconds() < until;) {
      uintptr_t other = value;
      uint64_t steps = 5'000'000;
      asm volatile("xchg %0, %%rbp\n1: dec %1\njnz 1b\nxchg %0, %%rbp" : "+r"(other), "+r"(steps) : : "memory");
    }
  }
#endif
}

// Prints what starting gives, and whether the signal's handler is afterwards what it was.
void StartSampling(Words words) {
  const sighandler_t own = Number(words[1]) != 0 ? +[](int) {} : SIG_DFL;
  std::signal(SIGPROF, own);
  const assay_options options = {.sample_hertz = 1000};
  Print(ASSAY_START(words[0], &options));
  ASSAY_FRAME();
  ASSAY_STOP();
  Spin(30);
  Print(std::signal(SIGPROF, SIG_DFL) == own ? 1 : 0);
}

}  // namespace

Table OfSamples() {
  return {{"spin-and-sleep", SpinAndSleep},
          {"deep-stack", DeepStack},
          {"wild-frame-pointer", WildFramePointer},
          {"start-sampling", StartSampling}};
}

}  // namespace scenarios
