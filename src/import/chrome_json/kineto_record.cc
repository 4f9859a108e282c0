#include "import/chrome_json/kineto_record.h"

#include "import/json/scanner.h"

namespace assay::chrome_json {

// The names in capitals are from before PyTorch 1.13.
std::optional<KinetoRecord::Role> KinetoRoleOf(std::string_view category) {
  using enum KinetoRecord::Role;
  if (category.ends_with("_runtime") || category.ends_with("_driver") || category == "Runtime") return kCall;
  if (category == "kernel" || category == "Kernel") return kKernel;
  if (category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" || category == "Memset")
    return kCopy;
  return category == "cuda_sync" ? std::optional(kWait) : std::nullopt;
}

void AppendKinetoRecord(const Event& event, LargeVector<KinetoRecord>& records) {
  const std::optional<KinetoRecord::Role> role = KinetoRoleOf(event[Key::kCat].raw());
  if (!role) return;
  KinetoRecord record = {event.origin, *role};
  ForEachMemberWhile(event[Key::kArgs], [&](std::string_view key, const JsonValue& value) {
    int64_t* const field = key == "correlation"                         ? &record.correlation
                           : key == "device"                            ? &record.device
                           : key == "stream"                            ? &record.stream
                           : key == "wait_on_stream"                    ? &record.event_stream
                           : key == "wait_on_cuda_event_record_corr_id" ? &record.event_correlation
                                                                        : nullptr;
    if (field == nullptr) return true;
    // A script that has rewritten the trace may give 7.0.
    if (const std::optional<int64_t> whole = ParseInteger(value.raw())) {
      *field = *whole;
    } else if (const ScaledDecimal id = ParseScaledDecimal(value.raw(), 0); id.ok()) {
      *field = id.value;
    }
    // Most of a kernel's arguments come after those that are needed.
    if (record.correlation == KinetoRecord::kNone || *role == KinetoRecord::Role::kWait) return true;
    return *role != KinetoRecord::Role::kCall &&
           (record.device == KinetoRecord::kNone || record.stream == KinetoRecord::kNone);
  });
  if (record.has_ids() || *role == KinetoRecord::Role::kKernel || *role == KinetoRecord::Role::kCopy)
    records.push_back(record);
}

}  // namespace assay::chrome_json
