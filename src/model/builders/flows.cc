#include "model/builders/flows.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "base/hash.h"
#include "base/row_groups.h"
#include "base/run_sort.h"
#include "base/text.h"
#include "model/slice_cursor.h"

namespace assay {
namespace {

using Role = FlowPoint::Role;
using Binding = FlowPoint::Binding;

// Finds the slice that a point's own record begins or ends, at times that never go back.
class OwnerFinder {
 public:
  explicit OwnerFinder(const TimelineRows& rows) : rows_(rows), range_(rows.range()), unstarted_(range_.first) {}

  SliceId Find(const BoundFlowPoint& point) {
    constexpr size_t kMostTried = 8;
    while (unstarted_ < range_.last && rows_.slices.ts[unstarted_] < point.ts) ++unstarted_;
    for (size_t row = unstarted_; row < std::min(unstarted_ + kMostTried, range_.last); ++row) {
      if (rows_.origins[row - range_.first] == point.origin) return SliceId::At(row);
    }
    // It is an end, or one of many that start together.
    if (by_origin_.empty()) by_origin_ = rows_.SlicesByOrigin();
    return by_origin_[point.origin];
  }

 private:
  const TimelineRows& rows_;
  RowRange range_;
  size_t unstarted_;
  absl::flat_hash_map<uint64_t, SliceId> by_origin_;
};

// Follows one flow at a time.
class Linker {
 public:
  Linker(std::span<BoundFlowPoint> points, const Dictionary& dictionary, Findings& findings)
      : points_(points), dictionary_(dictionary), findings_(findings) {}

  // Takes some of the points, among which are all those of their flows.
  void Link(std::span<const uint32_t> indices) {
    sorted_.clear();
    for (const uint32_t index : indices) {
      const BoundFlowPoint& point = points_[index];
      sorted_.push_back({point.id.bits, point.label.index, index, point.ts, point.origin});
    }
    RunSort<Key>(sorted_, [](const Key& a, const Key& b) {
      return std::tie(a.id, a.label, a.ts, a.origin) < std::tie(b.id, b.label, b.ts, b.origin);
    });
    for (auto first = sorted_.begin(); first != sorted_.end();) {
      const auto same_flow = [&](const Key& key) { return key.id == first->id && key.label == first->label; };
      const auto last =
          std::find_if(first, sorted_.end(), [&](const Key& key) { return !same_flow(key) || key.ts != first->ts; });
      FollowMoment({first, last});
      if (first == sorted_.begin() || !same_flow(first[-1])) CheckDirection({first, sorted_.end()});
      if (last == sorted_.end() || !same_flow(*last)) Abandon();
      first = last;
    }
  }

 private:
  struct Key {
    uint64_t id;
    uint32_t label;
    uint32_t index;
    int64_t ts;
    uint64_t origin;
  };

  // Points of one time go in the order of the input, except that a flow that is not running takes a start first:
  // Kineto writes a kernel's finish before the start that launched it.
  void FollowMoment(std::span<const Key> keys) {
    const auto next = [&](size_t from, bool start) {
      while (from < keys.size() && (points_[keys[from].index].role == Role::kStart) != start) ++from;
      return from;
    };
    size_t start = next(0, true);
    size_t other = next(0, false);
    while (start < keys.size() || other < keys.size()) {
      const bool take_start = start < keys.size() && (start < other || source_ == nullptr);
      size_t& taken = take_start ? start : other;
      Follow(points_[keys[taken].index]);
      taken = next(taken + 1, take_start);
    }
  }

  // An id that is used again would explain a finish before a start, so only a flow of these two points is reported.
  void CheckDirection(std::span<const Key> keys) {
    const auto belongs = [&](size_t index) {
      return index < keys.size() && keys[index].id == keys[0].id && keys[index].label == keys[0].label;
    };
    const BoundFlowPoint& point = points_[keys[0].index];
    if ((point.role != Role::kFinish && point.role != Role::kReceive) || !belongs(1) || belongs(2)) return;
    if (points_[keys[1].index].role == Role::kStart && keys[1].ts > point.ts) Report(Code::kEffectBeforeCause, point);
  }

  void Follow(BoundFlowPoint& point) {
    if (!point.slice) Report(Code::kFlowWithoutSlice, point);
    if (point.role == Role::kStart) {
      Abandon();
    } else if (source_ == nullptr) {
      if (point.role != Role::kPass) Report(Code::kFlowWithoutStart, point);
    } else if (source_->slice && point.slice) {
      point.source = Id<BoundFlowPoint>::At(static_cast<size_t>(source_ - points_.data()));
    }

    is_received_ = point.role == Role::kReceive || (point.role == Role::kPass && source_ != nullptr);
    if (point.role == Role::kFinish) {
      source_ = nullptr;
    } else if (point.role != Role::kReceive && (point.slice || source_ == nullptr)) {
      source_ = &point;
    }
  }

  void Abandon() {
    if (source_ != nullptr && !is_received_) Report(Code::kFlowWithoutEnd, *source_);
    source_ = nullptr;
  }

  void Report(Code code, const BoundFlowPoint& point) {
    findings_.Add(code, {point.origin, point.ts}, [&] {
      const std::string_view name = dictionary_[dictionary_[point.label].name];
      const std::string id = point.is_id_a_number ? std::to_string(point.id.bits) : dictionary_[point.id];
      return fmt::format("flow {}with id {}", name.empty() ? "" : Excerpt(name) + " ", Excerpt(id));
    });
  }

  std::span<BoundFlowPoint> points_;
  const Dictionary& dictionary_;
  Findings& findings_;
  std::vector<Key> sorted_;
  const BoundFlowPoint* source_ = nullptr;  // Of the next link. Null while the flow is not running.
  bool is_received_ = false;
};

}  // namespace

void BindFlowPoints(std::span<const Run> runs, const TimelineRows& rows, std::span<BoundFlowPoint> out) {
  auto next = out.begin();
  for (const Run& run : runs) {
    for (const FlowPoint& point : run.flows) {
      *next++ = {point.ts,   point.id,      run.offset + point.place, point.label, SliceId{},
                 point.role, point.binding, point.is_id_a_number};
    }
  }
  RunSort(out, [](const BoundFlowPoint& a, const BoundFlowPoint& b) { return a.ts < b.ts; });

  SliceCursor cursor(rows.slices, rows.range());
  OwnerFinder owners(rows);
  for (BoundFlowPoint& point : out) {
    if (point.binding == Binding::kOwnSlice) {
      point.slice = owners.Find(point);
    } else {
      point.slice = point.binding == Binding::kNextSlice ? cursor.Next(point.ts) : cursor.Enclosing(point.ts);
    }
  }
}

void LinkFlowPoints(std::span<BoundFlowPoint> points, const Dictionary& dictionary, const Workers& workers,
                    Findings& findings) {
  // Flows are dealt into groups that fit the cache. Near ids share a group: producers count ids up, so a group then
  // reads neighbouring points, and reads them nearly in order.
  constexpr size_t kPointsPerGroup = 2048;
  constexpr unsigned kNearIdBits = 8;
  const size_t groups = std::bit_ceil(points.size() / kPointsPerGroup + 1);
  const auto group_of = [&](const BoundFlowPoint& point) {
    return HashBits(point.id.bits >> kNearIdBits, std::countr_zero(groups));
  };
  const RowGroups grouped(points.size(), groups, [&](size_t index) { return group_of(points[index]); });

  std::vector<Findings> findings_by_worker(workers.size());
  workers.ForEach(groups, [&](size_t group, size_t worker) {
    Linker(points, dictionary, findings_by_worker[worker]).Link(grouped[group]);
  });
  for (Findings& each : findings_by_worker) findings.Take(each);
}

}  // namespace assay
