#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/memory.h"
#include "import/chrome_json/event.h"

namespace assay::chrome_json {

// The arguments by which Kineto ties the host's calls to a GPU's work. A missing one is kNone, as Kineto writes it.
struct KinetoRecord {
  static constexpr int64_t kNone = -1;

  enum class Role : uint8_t {
    kCall,  // To CUDA, HIP or the like.
    kKernel,
    kCopy,
    kWait,  // Says what a call waited for.
  };

  bool has_ids() const { return correlation != kNone || stream != kNone; }

  uint64_t origin;
  Role role;
  int64_t correlation = kNone;  // Counts up with the calls.
  int64_t device = kNone;
  int64_t stream = kNone;
  int64_t event_stream = kNone;       // The stream on which an awaited event was recorded,
  int64_t event_correlation = kNone;  // and the call that did so.
};

std::optional<KinetoRecord::Role> KinetoRoleOf(std::string_view category);

// One for each worker.
class KinetoReader {
 public:
  explicit KinetoReader(SimdLevel simd);

  // Does nothing for an event of any other category.
  void Append(const Event& event, LargeVector<KinetoRecord>& records);

 private:
  ObjectReader arguments_;
  JsonFields fields_;
};

}  // namespace assay::chrome_json
