#include "import/perfetto/clocks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "import/perfetto/packet.h"

namespace assay::perfetto {

bool ClockReading::is_of_sequence() const { return id >= clock::kFirstOfSequence && id <= clock::kLastOfSequence; }

std::vector<ClockReading> ReadSnapshot(std::string_view snapshot) {
  std::vector<ClockReading> readings;
  ForEachField(snapshot, [&](const Field& entry) {
    if (entry.number != clock_snapshot::kClocks) return;
    ClockReading& reading = readings.emplace_back();
    ForEachField(entry.bytes, [&](const Field& field) {
      if (field.number == clock::kId) reading.id = field.u32();
      if (field.number == clock::kTimestamp) reading.value = field.value;
      if (field.number == clock::kIsIncremental) reading.is_incremental = field.value != 0;
      if (field.number == clock::kUnitMultiplierNs && field.value != 0) reading.unit_ns = field.value;
    });
  });
  return readings;
}

void Clocks::AddSnapshot(std::string_view snapshot) {
  absl::flat_hash_map<uint32_t, int64_t> shared;
  for (const ClockReading& reading : ReadSnapshot(snapshot)) {
    if (!reading.is_of_sequence()) shared[reading.id] = reading.ns();
  }
  if (shared.size() > 1) snapshots_.push_back(std::move(shared));
  const uint32_t primary = FindField(snapshot, clock_snapshot::kPrimaryTraceClock).u32();
  if (primary != 0 && !primary_) primary_ = primary;
}

uint32_t Clocks::Actual(uint32_t clock) {
  return clock == kUnstatedClock ? clock::kBoottime : clock == kLegacyClock ? clock::kMonotonic : clock;
}

// Breadth first, so that each clock takes the fewest steps.
void Clocks::LinkClocks() {
  constexpr int kMostSteps = 16;
  std::map<uint32_t, std::vector<size_t>> snapshots_by_clock;
  for (size_t index = 0; index < snapshots_.size(); ++index) {
    for (const auto& [id, value] : snapshots_[index]) snapshots_by_clock[id].push_back(index);
  }
  std::vector<bool> is_used(snapshots_.size());
  std::set<uint32_t> reached = {primary_.value_or(clock::kBoottime)};
  for (int steps = 1; steps <= kMostSteps; ++steps) {
    std::set<uint32_t> next;
    for (const uint32_t to : reached) {
      for (const size_t index : snapshots_by_clock[to]) {
        if (is_used[index]) continue;
        is_used[index] = true;
        for (const auto& [id, value] : snapshots_[index]) {
          if (id == primary_) continue;
          Link& link = links_.try_emplace(id, Link{to, steps}).first->second;
          if (link.to == to) link.readings.emplace_back(value, snapshots_[index].at(to));
          if (link.steps == steps) next.insert(id);
        }
      }
    }
    reached = std::move(next);
  }
  for (auto& [id, link] : links_) std::ranges::sort(link.readings);
}

void Clocks::Settle(const std::set<uint32_t>& used, Trace& trace) {
  const bool is_declared =
      primary_ || std::ranges::any_of(snapshots_, [](const auto& each) { return each.contains(clock::kBoottime); });
  std::set<uint32_t> stated = used;
  stated.erase(kUnstatedClock);
  stated.erase(kLegacyClock);
  if (!primary_)
    primary_ = is_declared || stated.empty() || stated.contains(clock::kBoottime) ? clock::kBoottime : *stated.begin();
  LinkClocks();

  for (const uint32_t id : stated) {
    if (id == primary_ || links_.contains(id) || used.size() == 1) continue;
    trace.ledger.findings.Add(Code::kUnrelatedClocks, {}, [&] {
      return fmt::format("no snapshot relates {} to clock {}",
                         id == kPrivateClock ? "a sequence's own clock" : fmt::format("clock {}", id), *primary_);
    });
  }
  // Writers that give no clock at all mostly mean none of the machine's.
  const bool is_in_use =
      std::ranges::any_of(stated, [&](uint32_t id) { return id == primary_ || links_.contains(id); });
  if (stated.empty() ? !is_declared : !is_in_use) return;
  trace.clock_offset_ns = ReadingAtZero(clock::kRealtime);
  trace.clocks = {ReadingAtZero(clock::kMonotonic), ReadingAtZero(clock::kMonotonicRaw),
                  ReadingAtZero(clock::kBoottime)};
}

std::optional<int64_t> Clocks::ReadingAtZero(uint32_t clock) const {
  if (clock == primary_) return 0;
  const auto link = links_.find(clock);
  if (link == links_.end()) return std::nullopt;
  const int64_t reading = link->second.readings.front().first;
  return SaturatedSum(reading, -__int128_t{ToTraceTime({reading, clock})});
}

int64_t Clocks::ToTraceTime(ClockTime time) const {
  for (auto link = links_.find(Actual(time.clock)); link != links_.end(); link = links_.find(link->second.to)) {
    const auto& readings = link->second.readings;
    const auto later = std::ranges::upper_bound(readings, std::pair(time.ns, kEndOfTime));
    const auto [from, to] = later == readings.begin() ? *later : later[-1];
    time.ns = SaturatedSum(time.ns, __int128_t{to} - from);
  }
  return time.ns;
}

}  // namespace assay::perfetto
