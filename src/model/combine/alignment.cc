#include "model/combine/alignment.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <vector>

#include "assay/error.h"
#include "base/text.h"

namespace assay {
namespace {

// A machine's own clocks are the more exact, but start again at each boot, which only the wall clock shows.
constexpr std::array<std::string_view, 4> kClockNames = {"boot clock", "monotonic clock", "raw monotonic clock",
                                                         "wall clock"};
constexpr size_t kWallClock = 3;
constexpr int64_t kMostDriftInOneBoot = 1'000'000'000;

// What each clock read at timestamp 0.
using Readings = std::array<std::optional<int64_t>, kClockNames.size()>;

Readings ReadingsOf(const Trace& trace) {
  return {trace.clocks.boottime, trace.clocks.monotonic, trace.clocks.monotonic_raw, trace.clock_offset_ns};
}

// Inputs whose clocks are related to each other's.
class ClockGroup {
 public:
  explicit ClockGroup(const Readings& first) : readings_(first) {}

  const Readings& readings() const { return readings_; }

  // False if it has no clock in common with them.
  bool Join(const Readings& own, MergedInput& input) {
    const auto shift_by = [&](size_t clock) {
      return own[clock] && readings_[clock] ? std::optional(SaturatedSum(*own[clock], -Int128{*readings_[clock]}))
                                            : std::nullopt;
    };
    const std::optional<int64_t> by_wall = shift_by(kWallClock);
    for (size_t clock = 0; clock < own.size(); ++clock) {
      const std::optional<int64_t> shift = shift_by(clock);
      if (!shift) continue;
      const Int128 drift = Int128{*shift} - by_wall.value_or(*shift);
      if (drift > kMostDriftInOneBoot || drift < -kMostDriftInOneBoot) continue;
      input.shift_ns = *shift;
      input.aligned_by = kClockNames[clock];
      Learn(own, *shift);
      return true;
    }
    return false;
  }

 private:
  using Int128 = __int128_t;

  void Learn(const Readings& own, int64_t shift) {
    for (size_t clock = 0; clock < own.size(); ++clock) {
      if (const std::optional<int64_t> reading = own[clock]; reading && !readings_[clock])
        readings_[clock] = SaturatedSum(*reading, -Int128{shift});
    }
  }

  Readings readings_;
};

void ApplyOffset(const TimeOffset& offset, std::span<MergedInput> inputs) {
  const std::span<const std::string> pattern(&offset.input, 1);
  bool is_used = false;
  for (MergedInput& input : inputs) {
    const bool fits = offset.input.empty()
                          ? &input != inputs.data()
                          : MatchesAny(pattern, input.name) || MatchesAny(pattern, input.label) ||
                                MatchesAny(pattern, std::filesystem::path(input.name).filename().string());
    if (!fits) continue;
    input.shift_ns = offset.ns;
    input.aligned_by = "offset";
    is_used = true;
  }
  if (is_used) return;
  if (offset.input.empty()) throw Error("--offset moves the inputs after the first, and there is only one");
  throw Error(fmt::format("--offset: no input has the name or label {}", Excerpt(offset.input)));
}

}  // namespace

Alignment Align(std::span<const Trace> traces, std::span<const TimeOffset> offsets, std::span<MergedInput> inputs) {
  for (const TimeOffset& offset : offsets) ApplyOffset(offset, inputs);
  std::vector<size_t> waiting;
  std::optional<size_t> reference;
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (traces[index].bounds.empty()) inputs[index].aligned_by = "no times";
    if (!inputs[index].aligned_by.empty()) continue;
    if (!reference) reference = index;
    if (ReadingsOf(traces[index]) != Readings{}) waiting.push_back(index);
  }
  if (!reference) return {};
  inputs[*reference].aligned_by = "reference";

  Readings merged;
  while (!waiting.empty()) {
    const size_t first = waiting.front();
    ClockGroup group(ReadingsOf(traces[first]));
    waiting.erase(waiting.begin());
    // One that joins may bring a clock by which another can.
    while (std::erase_if(waiting, [&](size_t index) { return group.Join(ReadingsOf(traces[index]), inputs[index]); }) >
           0) {
    }
    if (first == reference) merged = group.readings();
  }
  return {merged[kWallClock], {.monotonic = merged[1], .monotonic_raw = merged[2], .boottime = merged[0]}};
}

}  // namespace assay
