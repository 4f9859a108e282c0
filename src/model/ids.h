#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

namespace assay {

// A row of one table, which cannot be mistaken for a row of another. Empty by default.
template <class Tag>
struct Id {
  static constexpr uint32_t kEmpty = std::numeric_limits<uint32_t>::max();
  uint32_t index = kEmpty;

  static Id At(size_t row) { return {static_cast<uint32_t>(row)}; }
  explicit operator bool() const { return index != kEmpty; }
  auto operator<=>(const Id&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, Id id) {
    return Hash::combine(std::move(hash), id.index);
  }
};

using StringId = Id<struct StringTag>;
using LabelId = Id<struct LabelTag>;
using ProcessId = Id<struct ProcessTag>;
using ThreadId = Id<struct ThreadTag>;
using TimelineId = Id<struct TimelineTag>;
using TrackId = Id<struct TrackTag>;
using SliceId = Id<struct SliceTag>;
using ArgSetId = Id<struct ArgSetTag>;
using MappingId = Id<struct MappingTag>;
using FrameId = Id<struct FrameTag>;
using CallsiteId = Id<struct CallsiteTag>;
using SpeRecordId = Id<struct SpeRecordTag>;
using ObjectId = Id<struct ObjectTag>;
using KernelEventId = Id<struct KernelEventTag>;
using CpuId = Id<struct CpuTag>;  // The system's own number.

// The most rows in one table.
inline constexpr size_t kMostRows = 4'000'000'000;

struct RowRange {
  size_t first = 0;
  size_t last = 0;  // One past the end.

  size_t size() const { return last - first; }
};

}  // namespace assay
