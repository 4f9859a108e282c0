#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/trace.h"

// The model's own tables, field by field, so that merging, cutting and storing need no code for each. What Derive
// makes is left out. The names and the meaning of each field are part of the stored form.
namespace assay::schema {

// A table comes after those that own its rows.
enum class TableId : uint8_t {
  kProcess,
  kThread,
  kThreadName,
  kTimeline,
  kSlice,
  kStep,
  kFlow,
  kImpliedFlow,
  kCounter,
  kMapping,
  kFrame,
  kCallsite,
  kSpeRecord,
  kSample,
  kSampleEvent,
  kSched,
  kThreadState,
  kInstance,
  kPartialInstance,
  kLog,
  kFtraceEvent,
  kCausalEvent,
  kCause,
  kEpoch,
  kGpuDevice,
  kGpuWork,
  kGpuOverlay,
  kKernelObject,
  kKernelEventType,
  kKernelEvent,
  kLockHold,
  kInversion,
  kLiveBlock,
  kDrawContext,
  kStateChange,
  kDraw,
  kRenderFrame,
  kCallCount,
  kStateGap,
  kMetadata,
  kLoss,
};
inline constexpr size_t kTableCount = static_cast<size_t>(TableId::kLoss) + 1;

// Every field but text is a number, or unknown.
using Cell = std::optional<int64_t>;

enum class Meaning : uint8_t {
  kNumber,
  kReal,  // The bits of a double.
  kTime,
  kDuration,  // Of the time in the field before, or kOpenDuration.
  kString,
  kIdentifier,
  kLabel,
  kArguments,
  kRow,
  kText,
  kCode,  // A finding's.
};

// What becomes of a row if the one that it refers to is left out.
enum class Tie : uint8_t {
  kLoose,     // The field becomes unknown.
  kOwned,     // It goes too. The field may be unknown.
  kRequired,  // Likewise, and the field is never unknown.
};

struct ModelField {
  std::string_view name;
  Meaning meaning = Meaning::kNumber;
  Cell (*get)(const Trace& trace, size_t row) = nullptr;
  // False if the value does not fit. A row's fields must be set in order.
  bool (*set)(Trace& trace, size_t row, Cell value) = nullptr;
  TableId target{};  // Of a row.
  Tie tie = Tie::kLoose;
  bool is_detail = false;
  // `set` for a run of rows. Not every field has it.
  bool (*set_all)(Trace& trace, size_t first_row, std::span<const int64_t> values) = nullptr;
  // In place of the above, for text.
  std::optional<std::string_view> (*get_text)(const Trace& trace, size_t row) = nullptr;
  void (*set_text)(Trace& trace, size_t row, std::optional<std::string_view> text) = nullptr;
};

enum class Timing : uint8_t {
  kNone,
  kEvents,         // The first field says when a row happens.
  kOrderedEvents,  // And the rows are in that order.
};

struct ModelTable {
  TableId id;
  std::string_view name;
  Timing timing;
  size_t (*size)(const Trace& trace);
  // For a trace that has none of these rows yet. `Trace::has_details` must be set.
  void (*allocate)(Trace& trace, size_t rows);
  std::vector<ModelField> fields;
};

// In the order of their ids.
std::span<const ModelTable> Tables();

inline const ModelTable& TableOf(TableId id) { return Tables()[static_cast<size_t>(id)]; }

}  // namespace assay::schema
