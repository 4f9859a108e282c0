#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/report.h"

namespace assay {

class Session;

/// What a track shows, and so which table the rows of its items are from.
enum class TrackKind : uint8_t { kCpu, kFrames, kStates, kSamples, kMessages, kSlices, kCounter };

struct Item {
  TrackKind kind = TrackKind::kSlices;
  uint32_t row = 0;
};

/// The items of one lane never overlap.
struct LaneId {
  uint32_t track = 0;
  uint32_t lane = 0;
};

struct Placement {
  LaneId lane;
  int64_t start = 0;
  int64_t end = 0;
};

struct Outline {
  struct Track {
    uint32_t id = 0;
    TrackKind kind = TrackKind::kSlices;
    uint32_t group = 0;
    std::string group_name;  ///< A process, or "CPUs".
    std::string name;
    uint32_t lanes = 1;
    uint64_t items = 0;
    bool is_async = false;
  };

  std::vector<Track> tracks;  ///< From the top down.
  size_t matching = 0;        ///< With those beyond the limit.
};

struct Viewport {
  int64_t from = 0;
  int64_t until = 0;
  uint32_t pixels = 0;
  std::vector<LaneId> lanes;
  std::string search;  ///< Marks whose names hold this, in any case, are flagged.
};

struct Drawing {
  static constexpr uint8_t kHues = 12;

  struct Mark {
    int64_t start;
    int64_t end;
    uint32_t row;
    uint8_t hue;  ///< The same for the same name. Of a state: 0 running, 1 ready, 2 blocked.
    bool is_open;
    bool is_match;
  };
  struct Label {
    uint32_t mark;
    std::string text;
  };
  struct Lane {
    std::vector<Mark> marks;     ///< Only a counter's are in order.
    std::vector<Label> labels;   ///< Of the marks that are wide enough for one.
    std::vector<double> values;  ///< Of a counter: one for each mark.
    double least = 0;            ///< Of a counter's finite values, over the whole trace.
    double most = 0;
  };
  struct Span {
    int64_t start;
    int64_t end;
  };
  struct Losses {
    uint32_t track;
    std::vector<Span> spans;
  };

  /// Of the items that start within one such step, only the longest has a mark; of a counter, the least, the most and
  /// the last. It is a power of two, and under two pixels unless it is 1.
  uint64_t step_ns = 1;
  std::vector<Lane> lanes;  ///< As the viewport lists them.
  std::vector<Losses> losses;
};

struct Overview {
  std::vector<uint32_t> counts;  ///< Of the items that start in each equal part of the trace.
  std::vector<Drawing::Span> losses;
};

struct Inspection {
  struct Arrow {
    Placement from;  ///< It starts and ends where the arrow leaves.
    Placement to;
  };

  std::string name;
  Placement placement;
  bool is_open = false;
  Report report;
  std::vector<Arrow> arrows;
};

struct Match {
  std::optional<Item> item;
  uint64_t rank = 0;  ///< From 1, in order of time.
  uint64_t count = 0;
};

struct SearchOptions {
  std::string text;           ///< A part of a name, in any case.
  std::optional<Item> after;  ///< Where to go on from. Without it, the search starts at `from`.
  int64_t from = INT64_MIN;
  bool backwards = false;
};

/// A trace laid out as tracks, for a viewer. What it takes to draw depends on the pixels, and not on the trace.
/// Thread-safe. Methods throw Error for an item, track or lane that does not exist.
class View {
 public:
  /// The session needs `LoadOptions::details`, and must outlive the view.
  explicit View(const Session& session);
  View(View&& other) noexcept;
  View& operator=(View&& other) noexcept;
  ~View();

  /// The first `limit` tracks whose name or group holds `filter`, in any case, and those in `also`.
  Outline Tracks(std::string_view filter, size_t limit, std::span<const uint32_t> also = {}) const;
  Drawing Draw(const Viewport& viewport) const;
  /// With a search, it counts only the matches.
  Overview Survey(uint32_t parts, std::string_view search = {}) const;
  /// The next match, round and round.
  Match Search(const SearchOptions& options) const;

  Placement Place(Item item) const;
  /// The slice that starts at this time, and whose event is at this byte of its file.
  std::optional<Item> SliceWrittenAt(uint64_t byte_offset, int64_t ts) const;
  /// The first track of the thread that reports call by this name.
  std::optional<uint32_t> TrackOfThread(std::string_view name) const;
  /// Without `in_full`, it leaves out the report and the arrows, which take longer.
  Inspection Inspect(Item item, bool in_full = true) const;

  /// The memory that the levels of detail take so far. A track's are made when it is first drawn.
  size_t IndexBytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
