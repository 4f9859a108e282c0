#include "model/graphics_tables.h"

#include <fmt/core.h>

#include <array>
#include <string>
#include <utility>

#include "model/table_columns.h"

namespace assay {
namespace {

using namespace columns;

template <class Rows, class Row>
ColumnSchema KnownMember(std::string name, const Rows& rows, int64_t Row::*member) {
  return MakeColumn(std::move(name), [&rows, member](size_t row) { return KnownTime(rows[row].*member); });
}

TableSchema RenderFrameTable(const Trace& trace) {
  const auto& frames = trace.graphics.frames;
  return {
      "frame",
      frames.size(),
      {RowNumber("id"), Member("number", frames, &RenderFrame::number), KnownMember("ts", frames, &RenderFrame::start),
       MakeColumn("dur", [&](size_t row) { return frames[row].duration(); }),
       KnownMember("end_ts", frames, &RenderFrame::end), Member("upid", frames, &RenderFrame::process),
       Member("utid", frames, &RenderFrame::thread), Member("draws", frames, &RenderFrame::draws),
       KnownMember("calls", frames, &RenderFrame::calls), KnownMember("last_call", frames, &RenderFrame::last_call)}};
}

TableSchema DrawTable(const Trace& trace) {
  const auto& draws = trace.graphics.draws;
  TableSchema table = {"draw",
                       draws.size(),
                       {RowNumber("id"), KnownMember("ts", draws, &Draw::ts), Member("frame", draws, &Draw::frame),
                        KnownMember("call", draws, &Draw::call), KnownMember("submit_call", draws, &Draw::submit),
                        Member("context_id", draws, &Draw::context), Member("utid", draws, &Draw::thread),
                        Interned("function", trace, [&](size_t row) { return draws[row].function; }),
                        KnownMember("count", draws, &Draw::count),
                        Interned("markers", trace, [&](size_t row) { return draws[row].markers; }),
                        Interned("label", trace, [&](size_t row) { return draws[row].label; })}};
  for (size_t level = 0; level < kLevelNames.size(); ++level) {
    table.columns.push_back(MakeColumn(fmt::format("{}_id", kLevelNames.at(level)),
                                       [&draws, level](size_t row) { return draws[row].levels.at(level); }));
  }
  for (const std::string_view stage : {"vertex", "fragment"}) {
    table.columns.push_back(MakeColumn<StringId>(fmt::format("{}_shader", stage), [&trace, stage](size_t row) {
      return FindField(trace.graphics, trace.dictionary, trace.graphics.draws[row][Level::kShader], stage);
    }));
  }
  return table;
}

TableSchema CallCountTable(const Trace& trace) {
  static constexpr std::array<std::string_view, 3> kEffects = {"modelled", "none", "unmodelled"};
  const auto& calls = trace.graphics.calls;
  return {"graphics_call",
          calls.size(),
          {RowNumber("id"), Interned("function", trace, [&](size_t row) { return calls[row].function; }),
           Member("calls", calls, &CallCount::calls), Member("fake_calls", calls, &CallCount::fake_calls),
           MakeTextColumn("effect", [&](size_t row) { return kEffects.at(static_cast<size_t>(calls[row].effect)); })}};
}

}  // namespace

std::vector<TableSchema> GraphicsTables(const Trace& trace) {
  return {RenderFrameTable(trace), DrawTable(trace), CallCountTable(trace)};
}

}  // namespace assay
