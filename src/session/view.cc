#include "assay/view.h"

#include <absl/container/flat_hash_map.h>

#include <mutex>

#include "analysis/view/inspection.h"
#include "analysis/view/items.h"
#include "analysis/view/lost_spans.h"
#include "analysis/view/painter.h"
#include "session/state.h"

namespace assay {

struct View::State {
  State(const Trace& trace, unsigned threads)
      : workers(threads), layout(trace, workers), painter(layout, workers), losses(trace) {}

  // Every frame asks for the same one.
  std::shared_ptr<const view::NameMatcher> MatcherFor(std::string_view text) {
    const std::scoped_lock lock(mutex);
    if (!matcher || matcher->text() != text)
      matcher = std::make_shared<view::NameMatcher>(layout.trace().dictionary, text);
    return matcher;
  }

  Workers workers;  // Its own, so that drawing does not wait for an analysis.
  view::Layout layout;
  view::Painter painter;
  view::LostSpans losses;

  std::mutex mutex;
  std::shared_ptr<const view::NameMatcher> matcher;
  std::once_flag are_threads_listed;
  absl::flat_hash_map<std::string, uint32_t> track_of_thread;
};

View::View(const Session& session)
    : state_(std::make_unique<State>(session.state_->Detailed("a view"), session.state_->workers.size())) {}
View::View(View&&) noexcept = default;
View& View::operator=(View&&) noexcept = default;
View::~View() = default;

Outline View::Tracks(std::string_view filter, size_t limit, std::span<const uint32_t> also) const {
  return state_->layout.List(filter, limit, also);
}

Drawing View::Draw(const Viewport& viewport) const {
  Drawing drawing = state_->painter.Draw(viewport, *state_->MatcherFor(viewport.search));
  std::optional<uint32_t> previous;
  for (const auto& [track, lane] : viewport.lanes) {
    if (std::exchange(previous, track) == track) continue;
    auto spans = state_->losses.On(state_->layout.tracks()[track], {viewport.from, viewport.until}, drawing.step_ns);
    if (!spans.empty()) drawing.losses.push_back({track, std::move(spans)});
  }
  return drawing;
}

Overview View::Survey(uint32_t parts, std::string_view search) const {
  if (parts == 0) throw Error("an overview needs parts");
  const Trace& trace = state_->layout.trace();
  return {view::CountByTime(trace, *state_->MatcherFor(search), parts),
          state_->losses.Anywhere(view::Distance(trace.bounds.start, trace.bounds.end) / parts)};
}

Match View::Search(const SearchOptions& options) const {
  if (options.after) Place(*options.after);
  return view::FindNext(state_->layout.trace(), *state_->MatcherFor(options.text), options);
}

Placement View::Place(Item item) const { return state_->layout.Place(item); }

std::optional<Item> View::SliceWrittenAt(uint64_t byte_offset, int64_t ts) const {
  const Trace& trace = state_->layout.trace();
  for (uint32_t row = 0; row < trace.slices.size(); ++row) {
    if (trace.slice_details.byte_offset[row] == byte_offset && trace.slices.ts[row] == ts) return Item{.row = row};
  }
  return std::nullopt;
}

std::optional<uint32_t> View::TrackOfThread(std::string_view name) const {
  std::call_once(state_->are_threads_listed, [&] {
    const std::span<const view::LaidTrack> tracks = state_->layout.tracks();
    for (uint32_t id = 0; id < tracks.size(); ++id) {
      if (tracks[id].name.empty()) state_->track_of_thread.try_emplace(state_->layout.NameOf(tracks[id]), id);
    }
  });
  const auto found = state_->track_of_thread.find(std::string(name));
  return found == state_->track_of_thread.end() ? std::nullopt : std::optional(found->second);
}

Inspection View::Inspect(Item item, bool in_full) const {
  Inspection inspection = view::Inspect(state_->layout, item, in_full);
  inspection.report.timebase = {state_->layout.trace().bounds.start, state_->layout.trace().is_in_ticks};
  return inspection;
}

size_t View::IndexBytes() const { return state_->painter.index_bytes(); }

}  // namespace assay
