#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/memory.h"
#include "model/dictionary.h"
#include "model/ids.h"
#include "model/time.h"

namespace assay {

using ContextId = Id<struct ContextTag>;
using StateId = Id<struct StateTag>;

// The parts of what a draw saw, in the order in which comparisons add them.
enum class Level : uint8_t { kCall, kShader, kUniform, kResource, kState };
inline constexpr auto kLevelNames = std::to_array<std::string_view>({"call", "shader", "uniform", "resource", "state"});

// The keys of a draw's shaders, whose values are their source.
inline constexpr auto kStageNames = std::to_array<std::string_view>(
    {"vertex", "tess_control", "tess_evaluation", "geometry", "fragment", "compute", "task", "mesh"});

// A state is a set of named fields, each with a text or a further state. It is held as one change to an earlier state,
// so that a draw costs only what differs from the one before. The empty id is the state with no fields.
struct StateChange {
  StateId previous;
  StringId key;
  StringId text;  // With no text and no child, the field is removed.
  StateId child;
  Digest digest;  // Of all the fields, whatever changes led to them.
};
static_assert(sizeof(StateChange) == 32);

// What puts draws in an order that scheduling cannot change: a GL context, a Vulkan queue, a thread.
struct DrawContext {
  ProcessId process;
  StringId api;
};

struct Draw {
  int64_t ts = kUnknownTime;
  int64_t call = kUnknownTime;    // Its number in the capture, if calls have one.
  int64_t submit = kUnknownTime;  // That of the call that ran it, if it was only recorded by its own.
  int64_t count = kUnknownTime;   // Of vertices or indices, if it states one.
  ContextId context;
  ThreadId thread;
  uint32_t frame = 0;
  StringId function;
  StringId markers;  // The debug groups around it, as "scene/sky".
  StringId label;    // Of its program or pipeline. Like the markers, it is shown and never compared.
  std::array<StateId, kLevelNames.size()> levels;
  bool follows_loss = false;  // Something before it is missing from the capture.

  StateId& operator[](Level level) { return levels.at(static_cast<size_t>(level)); }
  StateId operator[](Level level) const { return levels.at(static_cast<size_t>(level)); }
};

// A frame that was finished. The first has no start.
struct RenderFrame {
  int64_t start = kUnknownTime;
  int64_t end = kUnknownTime;
  int64_t calls = kUnknownTime;
  int64_t last_call = kUnknownTime;
  ProcessId process;
  ThreadId thread;  // That ended it.
  uint32_t number = 0;
  uint32_t draws = 0;

  std::optional<int64_t> duration() const {
    return start == kUnknownTime || end == kUnknownTime ? std::nullopt : std::optional(end - start);
  }
};

enum class CallEffect : uint8_t {
  kModelled,
  kNone,        // It changes nothing that a draw sees, as with a query.
  kUnmodelled,  // It may, and no draw's state shows how.
};

struct CallCount {
  StringId function;
  CallEffect effect = CallEffect::kModelled;
  uint64_t calls = 0;
  uint64_t fake_calls = 0;  // Those among them that the recorder made up.
};

// Something that draws depend on and the capture does not hold.
struct StateGap {
  Level level = Level::kCall;
  bool is_total = false;  // The level says next to nothing.
  StringId what;          // Such as "the contents of buffers".
};

struct Graphics {
  Digest DigestOf(StateId state) const { return state ? states[state.index].digest : Digest{}; }

  std::vector<DrawContext> contexts;
  LargeVector<StateChange> states;
  LargeVector<Draw> draws;  // A draw's row is its ordinal.
  std::vector<RenderFrame> frames;
  std::vector<CallCount> calls;
  std::vector<StateGap> gaps;
};

struct StateField {
  std::string key;  // With those of the states around it, as "texture 0.width".
  StringId text;
};

// In the order of their keys, numbers by value.
std::vector<StateField> FieldsOf(const Graphics& graphics, const Dictionary& dictionary, StateId state);

// The text of one of its own fields, or the empty id.
StringId FindField(const Graphics& graphics, const Dictionary& dictionary, StateId state, std::string_view key);

}  // namespace assay
