// zone_cost FILE BURSTS
//
// Prints the nanoseconds that one pass of each loop takes, as JSON. bench/capture_cost.py runs it.
//
// The loops take turns in short bursts, so that a drifting machine affects all alike, and each gives its median burst.
// With TRACY_ENABLE defined, Tracy's zone is one of them.

#include <assay/capture.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <vector>

#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#endif

namespace {

constexpr int kPasses = 20'000;  // Few enough to fit in a thread's buffer, since dropping a zone is cheaper.

double NowNs(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

class Loop {
 public:
  explicit Loop(const char* name) : name_(name) {}

  template <class Pass>
  [[gnu::noinline]] void Burst(Pass pass) {
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < kPasses; ++index) pass();
    Add(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }

  void Add(double burst_ns) { bursts_.push_back(burst_ns); }

  void Print() {
    if (bursts_.empty()) return;
    std::ranges::sort(bursts_);
    std::printf("\"%s\": %.2f, ", name_, bursts_[bursts_.size() / 2] / kPasses);
  }

 private:
  const char* name_;
  std::vector<double> bursts_;
};

int Fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  const int bursts = argc == 3 ? std::atoi(argv[2]) : 0;
  if (bursts <= 0) return Fail("usage: zone_cost FILE BURSTS");
  Loop clock_reads("two_clock_reads");
  Loop zone("zone");
  Loop named_zone("named_zone");
  Loop writer("writer");
  Loop draw("draw");
  Loop idle_zone("idle_zone");
  Loop tracy_zone("tracy_zone");
  const std::string name = "a name that is made at run time: " + std::to_string(argc);

  for (int burst = 0; burst < bursts; ++burst) idle_zone.Burst([] { ASSAY_ZONE("update physics"); });
  if (ASSAY_START(argv[1], nullptr) != 0) return Fail("cannot start the capture");
  const auto writer_ns = [] { return NowNs(CLOCK_PROCESS_CPUTIME_ID) - NowNs(CLOCK_THREAD_CPUTIME_ID); };
  for (int burst = 0; burst < bursts; ++burst) {
    clock_reads.Burst([] {
      timespec now;
      clock_gettime(CLOCK_MONOTONIC, &now);
      clock_gettime(CLOCK_MONOTONIC, &now);
    });
#ifdef TRACY_ENABLE
    tracy_zone.Burst([] { ZoneScopedN("update physics"); });
#endif
    const double writer_before = writer_ns();
    zone.Burst([] { ASSAY_ZONE("update physics"); });
    ASSAY_FLUSH();
    writer.Add(writer_ns() - writer_before);
    named_zone.Burst([&] { ASSAY_ZONE(name); });
    draw.Burst([] { ASSAY_DRAW("ground", 1, 6144, 3); });
    ASSAY_FLUSH();
  }
  if (ASSAY_STOP() != 0) return Fail("cannot write the capture");

  std::printf("{");
  for (Loop* const loop : {&clock_reads, &zone, &named_zone, &writer, &draw, &idle_zone, &tracy_zone}) loop->Print();
  std::printf("\"slices\": %d}\n", 3 * kPasses * bursts);
  return 0;
}
