#include "analysis/frames/frame_selection.h"

#include <algorithm>

namespace assay {
namespace {

void AddNamedFrames(const Selection& selection, SelectedFrames& selected) {
  const Trace& trace = selection.trace();
  std::vector<RenderFrame>& frames = selected.frames;
  for (const TimelineId id : selection.timelines()) {
    const Timeline& timeline = trace.timelines[id.index];
    selection.ForEachInFocus(id, [&](const SliceTimes& times, bool is_root) {
      if (!is_root || trace.IsOverlay(times.row)) return;
      if (trace.slices.dur[times.row] == kOpenDuration) return void(++selected.open_slices);
      frames.push_back({.start = trace.slices.ts[times.row],
                        .end = trace.slices.end(times.row),
                        .process = timeline.process,
                        .thread = timeline.thread});
    });
  }
  std::ranges::stable_sort(frames, {}, [](const RenderFrame& frame) { return std::pair(frame.process, frame.start); });
  const auto is_instant = [](const RenderFrame& frame) { return frame.start == frame.end; };
  const bool are_marks = std::ranges::all_of(frames, is_instant);
  if (!are_marks) std::erase_if(frames, is_instant);
  for (size_t index = 0; index < frames.size(); ++index) {
    const bool is_first = index == 0 || frames[index - 1].process != frames[index].process;
    frames[index].number = is_first ? 0 : frames[index - 1].number + 1;
    if (are_marks) frames[index].start = is_first ? kUnknownTime : frames[index - 1].end;
  }
}

}  // namespace

SelectedFrames SelectFrames(const Selection& selection) {
  SelectedFrames selected = {.are_slices = selection.has_names()};
  if (selected.are_slices) {
    AddNamedFrames(selection, selected);
  } else {
    selected.frames = selection.trace().graphics.frames;
  }
  std::erase_if(selected.frames, [&](const RenderFrame& frame) {
    const bool is_owned = selected.are_slices || selection.Includes(frame.thread);
    return !is_owned || !selection.Holds(frame.start == kUnknownTime ? frame.end : frame.start) ||
           frame.end > selection.until();
  });
  return selected;
}

}  // namespace assay
