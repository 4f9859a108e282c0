#include "import/chrome_json/kineto_record.h"

#include <array>

namespace assay::chrome_json {
namespace {

constexpr auto kIdKeys = std::to_array<std::string_view>(
    {"correlation", "device", "stream", "wait_on_stream", "wait_on_cuda_event_record_corr_id"});
constexpr std::array kIdMembers = {&KinetoRecord::correlation, &KinetoRecord::device, &KinetoRecord::stream,
                                   &KinetoRecord::event_stream, &KinetoRecord::event_correlation};

// A script that has rewritten the trace may give 7.0.
int64_t ParseKinetoId(const JsonValue& value) {
  if (value.size > 0 && value.size <= 16 && value.whole_digits == value.size)
    return static_cast<int64_t>(ParseManyDigits(value.data, value.size));
  const ScaledDecimal id = ParseScaledDecimal(value.raw(), 0);
  return id.ok() ? id.value : KinetoRecord::kNone;
}

}  // namespace

// The names in capitals are from before PyTorch 1.13.
std::optional<KinetoRecord::Role> KinetoRoleOf(std::string_view category) {
  using enum KinetoRecord::Role;
  if (category.ends_with("_runtime") || category.ends_with("_driver") || category == "Runtime") return kCall;
  if (category == "kernel" || category == "Kernel") return kKernel;
  if (category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" || category == "Memset")
    return kCopy;
  return category == "cuda_sync" ? std::optional(kWait) : std::nullopt;
}

KinetoReader::KinetoReader(SimdLevel simd) : arguments_(kIdKeys, simd) {}

void KinetoReader::Append(const Event& event, LargeVector<KinetoRecord>& records) {
  const std::optional<KinetoRecord::Role> role = KinetoRoleOf(event[Key::kCat].raw());
  if (!role) return;
  KinetoRecord record = {event.origin, *role};
  if (event[Key::kArgs].kind == JsonKind::kObject) {
    arguments_.ReadChecked(event[Key::kArgs].raw(), fields_);
    for (size_t index = 0; index < kIdKeys.size(); ++index) {
      if (fields_.Has(index)) record.*kIdMembers[index] = ParseKinetoId(fields_.values[index]);
    }
  }
  if (record.has_ids() || *role == KinetoRecord::Role::kKernel || *role == KinetoRecord::Role::kCopy)
    records.push_back(record);
}

}  // namespace assay::chrome_json
