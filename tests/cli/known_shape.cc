// Spends three quarters of its time in Heavy and a quarter in Light, in code that is inlined into both.

#include <ctime>

namespace shape {

[[gnu::always_inline]] inline void Spin(long rounds) {
  for (volatile long round = 0; round < rounds;) round = round + 1;
}

// The empty statements keep calls from becoming jumps, and buffers make these functions set up a frame.
template <int Share>
[[gnu::noinline]] void Work() {
  volatile char buffer[256];  // NOLINT(modernize-avoid-c-arrays)
  buffer[0] = Share;
  Spin(Share * 1'000'000L);
  std::clock();
  static_cast<void>(buffer[0]);
}

[[gnu::noinline]] void Heavy() {
  Work<3>();
  asm volatile("");
}

[[gnu::noinline]] void Light() {
  Work<1>();
  asm volatile("");
}

}  // namespace shape

int main() {
  while (std::clock() < CLOCKS_PER_SEC / 4) {
    shape::Heavy();
    shape::Light();
  }
}
