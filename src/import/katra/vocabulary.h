#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/causality.h"

// Katra's enumerations. They grow at the end, so a file may hold numbers beyond these.
namespace assay::katra {

enum class Phase : uint32_t { kInstant, kBegin, kEnd, kCounter };

inline constexpr uint32_t kScopes = 7;
inline constexpr uint32_t kKinds = 63;
inline constexpr uint32_t kD3d12Kind = 13;  // The only one with a field, its call.
inline constexpr uint32_t kD3d12Calls = 19;

struct Kind {
  uint32_t index = 0;
  uint32_t call = 0;

  bool is_known() const { return index < kKinds && call < kD3d12Calls; }
};

// An unknown one is named by its number.
std::string ScopeName(uint32_t scope);
std::string KindName(Kind kind);
std::string PhaseName(Phase phase);
// Empty for an unknown one.
std::string_view DomainName(uint32_t domain);

CausalEvent::Role RoleOf(Kind kind);

struct PayloadLayout {
  std::string_view name;
  // A letter for each field: the bytes of an unsigned number, 'i' for a signed one of 8, or 'b' for a truth.
  std::string_view types;
  std::array<std::string_view, 5> fields;

  static constexpr size_t WidthOf(char type) { return type == 'i' ? 8 : type == 'b' ? 1 : type - '0'; }
  constexpr size_t size() const {
    size_t sum = 0;
    for (const char type : types) sum += WidthOf(type);
    return sum;
  }
};

inline constexpr auto kPayloads = std::to_array<PayloadLayout>({
    {"None", ""},
    {"File", "8884i", {"file", "offset", "length", "flags", "result"}},
    {"Mem", "844", {"size", "align", "arena"}},
    {"Sync", "48", {"kind", "value"}},
    {"Thread", "48", {"action", "extra"}},
    {"D3d12", "8888", {"a", "b", "c", "d"}},
    {"Vulkan", "8888", {"a", "b", "c", "d"}},
    {"Gpu", "48", {"counter", "value"}},
    {"Io", "4884", {"queue_depth", "latency_ns", "bytes", "op"}},
    {"Katra", "228", {"subsystem", "state", "detail"}},
    {"Shader", "488", {"stage", "input_hash", "output_hash"}},
    {"Cache", "1b88", {"layer", "hit", "key", "size"}},
    {"Present", "84", {"frame", "present_mode"}},
    {"Decompress", "8848", {"input_bytes", "output_bytes", "format", "latency_ns"}},
    {"Raw", "8888", {"a", "b", "c", "d"}},
});
inline constexpr uint32_t kSyncPayload = 3;
inline constexpr uint32_t kGpuPayload = 7;
inline constexpr uint32_t kCachePayload = 11;

}  // namespace assay::katra
