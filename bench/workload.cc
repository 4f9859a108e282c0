// What the perf benchmarks record: two threads that call down through 64 functions by ever-changing paths, with
// inlined code, the C library and the kernel at the leaves. Usage: workload SECONDS

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace workload {

constexpr int kLevels = 16;
constexpr int kWidth = 4;

inline uint64_t Mix(uint64_t state) { return (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + 1; }

[[gnu::noinline]] uint64_t Compute(uint64_t state) {
  for (int round = 0; round < 400; ++round) state = Mix(state);
  return state;
}

[[gnu::noinline]] uint64_t Format(uint64_t state) {
  std::array<char, 64> text{};
  return state + std::snprintf(text.data(), text.size(), "%g", static_cast<double>(state));
}

[[gnu::noinline]] uint64_t AskKernel(uint64_t state) { return state + access("/", F_OK); }

template <int Level, int Branch>
[[gnu::noinline]] uint64_t Step(uint64_t state) {
  state = Mix(state);
  const uint64_t choice = state >> 56;
  if constexpr (Level < kLevels) {
    // One callee is usual and the others rare, as in real programs.
    if (choice >= 56) return Step<Level + 1, Branch>(state) + 1;
    if (choice >= 32) return Step<Level + 1, (Branch + 1) % kWidth>(state) + 1;
    if (choice >= 24) return Step<Level + 1, (Branch + 2) % kWidth>(state) + 1;
  }
  return (choice % 8 == 0 ? AskKernel(state) : choice % 8 == 1 ? Format(state) : Compute(state)) + 1;
}

void Run(std::chrono::steady_clock::time_point end, uint64_t seed) {
  for (volatile uint64_t state = seed; std::chrono::steady_clock::now() < end;) {
    for (int round = 0; round < 1000; ++round) state = Step<1, 0>(state);
  }
}

}  // namespace workload

int main(int argc, char** argv) {
  const std::chrono::milliseconds length(static_cast<int>(1000 * (argc > 1 ? std::strtod(argv[1], nullptr) : 1)));
  const auto end = std::chrono::steady_clock::now() + length;
  const std::jthread other(workload::Run, end, 1);
  workload::Run(end, 2);
}
