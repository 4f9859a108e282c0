#include "import/marks/marked_draws.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/builders/draw_builder.h"

namespace assay {
namespace {

struct FrameMark {
  size_t row;
  ThreadId thread;
  StringId markers;
};

// A mark's arguments as text, by the last part of their keys, since each format has its own prefix.
class MarkArguments final : public ArgSink {
 public:
  MarkArguments(const Trace& trace, size_t row) {
    if (trace.has_details) trace.arguments.Read(trace.slice_details.arguments[row], *this);
  }

  std::optional<std::string_view> operator[](std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::nullopt : std::optional<std::string_view>(found->second);
  }

 private:
  void AddNull(std::string_view /*key*/) override {}
  void AddBool(std::string_view key, bool value) override { AddText(key, value ? "true" : "false"); }
  void AddNumber(std::string_view key, Number value) override { AddText(key, value.Spell()); }
  void AddText(std::string_view key, std::string_view text) override {
    values_[std::string(key.substr(key.rfind('.') + 1))] = text;
  }

  std::map<std::string, std::string, std::less<>> values_;
};

// Follows the marks of one process.
class MarkReplay {
 public:
  MarkReplay(Trace& trace, ProcessId process) : trace_(trace), builder_(trace, process) {
    for (const Loss& loss : trace.ledger.losses) {
      if (!loss.process || loss.process == process) lost_from_ = std::min(lost_from_, loss.from.value_or(kUnknownTime));
    }
    for (const Finding& finding : trace.ledger.findings.all()) {
      if (finding.code == Code::kMalformed || finding.code == Code::kBadRecord || finding.code == Code::kLostState)
        damaged_from_ = std::min(damaged_from_, finding.first.front().place.offset.value_or(0));
    }
  }

  DrawBuilder& builder() { return builder_; }

  void Apply(const FrameMark& mark) {
    const std::string_view name = trace_.dictionary[trace_.SliceName(mark.row)];
    if (name == "frame") return builder_.EndFrame(mark.thread, trace_.slices.ts[mark.row]);
    const MarkArguments arguments(trace_, mark.row);
    if (name == "draw") return AddDraw(mark, arguments);
    const std::optional<std::string_view> shader = arguments["shader"];
    if (name == "shader_source" && shader) {
      sources_[std::string(*shader)] = arguments["source"].value_or("");
      ++sources_version_;
    } else if (const std::optional<std::string_view> stage = arguments["stage"]; name == "bind_shader" && stage) {
      Owner& owner = OwnerOf(mark, arguments);
      owner.bound[std::string(*stage)] = shader;
      owner.sources_version = 0;
    }
  }

 private:
  // A context, or a thread that has none.
  struct Owner {
    ContextId id;
    std::map<std::string, std::optional<std::string>> bound;
    uint64_t sources_version = 0;  // That `shaders` were resolved with.
    StateTable shaders;
  };

  Owner& OwnerOf(const FrameMark& mark, const MarkArguments& arguments) {
    const std::optional<std::string_view> context = arguments["context"];
    Owner& owner = owners_[std::pair(context ? ThreadId{} : mark.thread, std::string(context.value_or("")))];
    if (!owner.id) owner.id = builder_.AddContext("capture library");
    return owner;
  }

  StateId ShadersOf(Owner& owner) {
    if (std::exchange(owner.sources_version, sources_version_) == sources_version_)
      return owner.shaders.Commit(builder_);
    for (const auto& [stage, shader] : owner.bound) {
      if (!shader) {
        owner.shaders.Erase(stage);
      } else if (const auto source = sources_.find(*shader); source != sources_.end()) {
        owner.shaders.Set(stage, source->second);
      } else {
        owner.shaders.Set(stage, *shader);
        builder_.AddGap(Level::kShader, "the source of shaders that were bound by their number alone");
      }
    }
    return owner.shaders.Commit(builder_);
  }

  StateId StateOf(StateTable& table, const MarkArguments& arguments, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
      const std::optional<std::string_view> value = arguments[key];
      value ? table.Set(key, *value) : table.Erase(key);
    }
    return table.Commit(builder_);
  }

  void AddDraw(const FrameMark& mark, const MarkArguments& arguments) {
    Owner& owner = OwnerOf(mark, arguments);
    Draw draw = {.ts = trace_.slices.ts[mark.row],
                 .count = ParseInteger(arguments["vertices"].value_or("")).value_or(kUnknownTime),
                 .context = owner.id,
                 .thread = mark.thread,
                 .function = builder_.Intern(arguments["name"].value_or("draw")),
                 .markers = mark.markers};
    draw[Level::kCall] = StateOf(call_, arguments, {"name", "pipeline", "vertices"});
    draw[Level::kShader] = ShadersOf(owner);
    draw[Level::kState] = StateOf(state_, arguments, {"state"});
    draw.follows_loss =
        draw.ts >= lost_from_ || (trace_.has_details && trace_.slice_details.byte_offset[mark.row] > damaged_from_);
    if (trace_.graphics.draws.empty() || trace_.graphics.draws.back().context != owner.id) {
      builder_.AddGap(Level::kUniform, "uniforms, unless the program folds them into a draw's state", true);
      builder_.AddGap(Level::kResource, "buffers and textures, unless the program folds them into a draw's state",
                      true);
    }
    builder_.Add(draw);
  }

  Trace& trace_;
  DrawBuilder builder_;
  int64_t lost_from_ = kEndOfTime;
  uint64_t damaged_from_ = UINT64_MAX;
  absl::node_hash_map<std::pair<ThreadId, std::string>, Owner> owners_;
  absl::flat_hash_map<std::string, std::string> sources_;
  uint64_t sources_version_ = 1;
  StateTable call_;
  StateTable state_;
};

// Each has the zones around it as its marker path.
void CollectMarks(const Timeline& timeline, StringId category, DrawBuilder& builder, std::vector<FrameMark>& marks) {
  const Trace& trace = builder.trace();
  MarkerPath path;
  std::vector<size_t> around;
  for (size_t row = timeline.rows.first; row < timeline.rows.last; ++row) {
    const bool is_mark = trace.dictionary[trace.slices.label[row]].category == category && trace.slices.dur[row] == 0;
    for (; !around.empty() && around.back() != trace.slices.parent[row].index; around.pop_back()) path.Pop();
    if (is_mark) {
      marks.push_back({row, timeline.thread, path.Get(builder)});
    } else {
      around.push_back(row);
      path.Push(trace.dictionary[trace.SliceName(row)]);
    }
  }
}

std::map<ProcessId, std::vector<const Timeline*>> ThreadTimelines(const Trace& trace) {
  std::map<ProcessId, std::vector<const Timeline*>> by_process;
  for (const Timeline& timeline : trace.timelines) {
    if (timeline.kind == TimelineKind::kThread && timeline.process) by_process[timeline.process].push_back(&timeline);
  }
  return by_process;
}

}  // namespace

void AddMarkedDraws(Trace& trace) {
  const std::optional<StringId> category = trace.dictionary.Find("assay");
  bool has_marks = false;
  for (size_t label = 0; category && label < trace.dictionary.label_count(); ++label)
    has_marks |= trace.dictionary[LabelId::At(label)].category == category;
  if (!has_marks) return;
  for (const auto& [process, timelines] : ThreadTimelines(trace)) {
    MarkReplay replay(trace, process);
    std::vector<FrameMark> marks;
    for (const Timeline* const timeline : timelines) CollectMarks(*timeline, *category, replay.builder(), marks);
    // A thread's instants of one time stay in the order in which they were written.
    std::ranges::stable_sort(marks, {}, [&](const FrameMark& mark) { return trace.slices.ts[mark.row]; });
    for (const FrameMark& mark : marks) replay.Apply(mark);
  }
}

void AddPresentedFrames(Trace& trace) {
  std::vector<bool> is_present(trace.dictionary.string_count());
  for (size_t index = 0; index < is_present.size(); ++index)
    is_present[index] = trace.dictionary[StringId::At(index)].ends_with("Present");
  for (const auto& [process, timelines] : ThreadTimelines(trace)) {
    std::map<std::string_view, std::vector<std::pair<int64_t, ThreadId>>> by_name;
    for (const Timeline* const timeline : timelines) {
      for (size_t row = timeline->rows.first; row < timeline->rows.last; ++row) {
        const StringId name = trace.SliceName(row);
        if (name && is_present[name.index])
          by_name[trace.dictionary[name]].emplace_back(trace.slices.ts[row], timeline->thread);
      }
    }
    if (by_name.empty()) continue;
    auto& presents = std::ranges::max_element(by_name, {}, [](const auto& each) { return each.second.size(); })->second;
    std::ranges::sort(presents);
    DrawBuilder builder(trace, process);
    for (const auto& [ts, thread] : presents) builder.EndFrame(thread, ts);
  }
}

}  // namespace assay
