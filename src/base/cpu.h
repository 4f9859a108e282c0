#pragma once

#include <cstdint>

namespace assay {

enum class SimdLevel : uint8_t { kPortable, kAvx2 };

// The best that this processor runs.
inline SimdLevel BestSimdLevel() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return SimdLevel::kAvx2;
#endif
  return SimdLevel::kPortable;
}

}  // namespace assay
