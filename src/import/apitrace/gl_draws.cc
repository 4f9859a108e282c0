// Draws, and the clears, blits and dispatches between them.

#include "import/apitrace/gl_draws.h"

#include <fmt/core.h>

#include <algorithm>

#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_immediate.h"

namespace assay::apitrace::gl {
namespace {

using Use = Resources::Use;

// The variants of draws.
constexpr uint32_t kIsIndexed = 1;
constexpr uint32_t kIsIndirect = 2;
constexpr uint32_t kHasNoArrays = 4;

constexpr size_t kMostWorkListed = 16;

bool IsData(Value value) { return value.kind() == Kind::kBlob || value[0].kind() == Kind::kBlob; }

// Extensions call some arguments otherwise than the core does.
std::string_view CoreArgumentName(const Step& step, std::string_view name) {
  if (name == "primcount") return step.Is("Multi") ? "drawcount" : "instancecount";
  return name == "start" && !step.Is("Range") ? "first" : name;
}

bool IsObjectName(std::string_view argument) {
  return argument == "id" || argument == "list" || argument == "lists" || argument.ends_with("ramebuffer");
}

void SetArguments(const Step& step, StateTable& fields) {
  for (size_t argument = 0; argument < step.call.size(); ++argument) {
    const std::string_view name = CoreArgumentName(step, step.call.signature->arguments[argument]);
    if (!IsObjectName(name)) fields.Set(name, IsData(step[argument]) ? "in client memory" : step[argument].Text());
  }
}

// The contents of the bound buffer, or else the copy of the program's memory that came with the call.
StateId DataState(const Step& step, uint64_t target, Value data) {
  if (data.kind() == Kind::kBlob) return ContentsState(step, data.AsBlob());
  if (!IsData(data)) return BufferState(step, step.context.BufferAt(target).get());
  Blob all;
  for (const Value part : data) all.size += part.AsBlob().size;
  data.MixInto(all.digest);
  return ContentsState(step, all);
}

int64_t CountOf(const Step& step) {
  const Value count = step.call.Named("count");
  if (!count || (step.variant() & kHasNoArrays) != 0) return kUnknownTime;
  uint64_t sum = static_cast<uint32_t>(count.Unsigned());
  for (const Value part : count) sum += static_cast<uint32_t>(part.Unsigned());
  return static_cast<int64_t>(sum);
}

void DrawPrimitives(const Step& step) {
  Sight sight = Look(step, (step.variant() & kHasNoArrays) == 0);
  if ((step.variant() & kIsIndexed) != 0)
    sight.resources.Add(Use::kIndices, DataState(step, kElementArrayBuffer, step.call.Named("indices")));
  if ((step.variant() & kIsIndirect) != 0) {
    sight.resources.Add(Use::kIndirect, DataState(step, kDrawIndirectBuffer, step.call.Named("indirect")));
    if (step.Is("Count")) sight.resources.Add(Use::kDrawCount, DataState(step, kParameterBuffer, {}));
  }
  AddDraw(step, sight, ArgumentState(step), CountOf(step));
}

void DrawPixels(const Step& step) {
  Sight sight = Look(step, false);
  sight.resources.Add(Use::kPixels, DataState(step, kPixelUnpackBuffer, step.call.Last()));
  AddDraw(step, sight, ArgumentState(step));
}

void EndPrimitive(const Step& step) {
  const Primitive primitive = std::exchange(step.context.primitive, std::nullopt).value_or(Primitive{});
  Sight sight = Look(step, primitive.uses_arrays);
  Tracker::Caches& caches = step.tracker.caches;
  sight.resources.Add(Use::kVertices, caches.buffers.Get(step.builder(), primitive.digest, [&](StateTable& fields) {
    fields.Set("contents", fmt::format("{} vertices, {}", primitive.vertices, primitive.digest.Hex()));
  }));
  const StateId arguments =
      caches.arguments.Get(step.builder(), Digest::Of(primitive.mode, primitive.vertices), [&](StateTable& fields) {
        fields.Set("function", step.function.core_name);
        fields.Set("mode", primitive.mode);
        fields.Set("count", std::to_string(primitive.vertices));
      });
  AddDraw(step, sight, arguments, primitive.vertices);
}

// A run stays in the state until the next begins, so that no draw's state depends on whether it is the first after it.
void AddWork(const Step& step, StateId work) {
  WorkRun& run = step.context.work;
  if (!run.is_open) run = {.is_open = true};
  if (run.listed.size() < kMostWorkListed) return run.listed.push_back(work);
  ++run.unlisted;
  run.unlisted_digest = Digest::Of({run.unlisted_digest, step.builder().trace().graphics.DigestOf(work)});
}

StateId EarlierWork(const Step& step) {
  WorkRun& run = step.context.work;
  if (!std::exchange(run.is_open, false)) return run.state;
  const Digest inputs = Digest::Of({DigestOfItems<StateId>(run.listed), run.unlisted_digest});
  return run.state = step.tracker.caches.work_runs.Get(step.builder(), inputs, [&](StateTable& fields) {
    for (size_t item = 0; item < run.listed.size(); ++item) fields.Set(std::to_string(item + 1), run.listed[item]);
    if (run.unlisted > 0) fields.Set("more", fmt::format("{} calls, {}", run.unlisted, run.unlisted_digest.Hex()));
  });
}

// Begins the fields of a call that writes to a framebuffer.
void DescribeWrite(const Step& step, StateTable& fields, Value named_target) {
  Context& context = step.context;
  std::string function = step.function.core_name;
  if (const size_t named = function.find("Named"); named != std::string::npos)
    function.replace(named, std::string_view("NamedFramebuffer").size(), step.Is("Clear") ? "Buffer" : "Framebuffer");
  fields.Set("function", function);
  SetArguments(step, fields);
  fields.Set("framebuffer", FramebufferState(step, named_target ? *FramebufferNamed(context, named_target)
                                                                : *context.draw_framebuffer));
  if (!context.settings.Get("GL_SCISSOR_TEST").empty())
    fields.Set("GL_SCISSOR_BOX", context.settings.Get("GL_SCISSOR_BOX"));
}

void Clear(const Step& step) {
  struct Aspect {
    uint32_t bit;
    std::string_view value, initial, mask;
  };
  static constexpr auto kAspects = std::to_array<Aspect>({
      {kColorBufferBit, "GL_COLOR_CLEAR_VALUE", "(0, 0, 0, 0)", "GL_COLOR_WRITEMASK"},
      {kDepthBufferBit, "GL_DEPTH_CLEAR_VALUE", "1", "GL_DEPTH_WRITEMASK"},
      {kStencilBufferBit, "GL_STENCIL_CLEAR_VALUE", "0", "GL_FRONT.GL_STENCIL_WRITEMASK"},
      {kAccumBufferBit, "GL_ACCUM_CLEAR_VALUE", "(0, 0, 0, 0)", "GL_COLOR_WRITEMASK"},
  });
  const Settings& settings = step.context.settings;
  const bool has_own_values = step.call.size() > 1;
  AddWork(step, step.tracker.caches.work.Make(step.builder(), [&](StateTable& fields) {
    DescribeWrite(step, fields, step.Is("Named") ? step[0] : Value());
    for (const Aspect& aspect : kAspects) {
      if (!has_own_values && (step[0].Unsigned() & aspect.bit) == 0) continue;
      if (const std::string_view mask = settings.Get(aspect.mask); !mask.empty()) fields.Set(aspect.mask, mask);
      const std::string_view value = settings.Get(aspect.value);
      if (!has_own_values) fields.Set(aspect.value, value.empty() ? aspect.initial : value);
    }
  }));
}

void Blit(const Step& step) {
  const bool is_named = step.Is("Named");
  Framebuffer& source = is_named ? *FramebufferNamed(step.context, step[0]) : *step.context.read_framebuffer;
  AddWork(step, step.tracker.caches.work.Make(step.builder(), [&](StateTable& fields) {
    DescribeWrite(step, fields, is_named ? step[1] : Value());
    fields.Set("source", FramebufferState(step, source));
    SetUnlessInitial(fields, "GL_READ_BUFFER", source.read_buffer, "");
  }));
}

void WritePixels(const Step& step) {
  AddWork(step, step.tracker.caches.work.Make(step.builder(), [&](StateTable& fields) {
    DescribeWrite(step, fields, {});
    if (IsData(step.call.Last())) fields.Set("data", step.call.Last().Text());
    SetUnlessInitial(fields, "raster position", step.context.settings.Get("raster position"), "");
  }));
}

void Dispatch(const Step& step) {
  const Shading shading = ShadingOf(step, true);
  Resources resources;
  resources.AddPorts(step, shading);
  if (step.Is("Indirect")) resources.Add(Use::kIndirect, DataState(step, kDispatchIndirectBuffer, {}));
  AddWork(step, step.tracker.caches.work.Make(step.builder(), [&](StateTable& fields) {
    fields.Set("function", step.function.core_name);
    SetArguments(step, fields);
    fields.Set("shader", shading.shaders);
    fields.Set("uniform", shading.uniforms);
    fields.Set("resource", resources.Commit(step));
  }));
}

}  // namespace

StateId ArgumentState(const Step& step) {
  Digest inputs = {step.call.signature->index};
  for (size_t argument = 0; argument < step.call.size(); ++argument) step[argument].MixInto(inputs);
  return step.tracker.caches.arguments.Get(step.builder(), inputs, [&](StateTable& fields) {
    fields.Set("function", step.function.core_name);
    SetArguments(step, fields);
  });
}

Sight Look(const Step& step, bool uses_arrays) {
  Context& context = step.context;
  const Shading shading = ShadingOf(step, false);
  Sight sight{.shaders = shading.shaders, .uniforms = shading.uniforms, .label = shading.label};
  if (uses_arrays) sight.resources.AddVertexArrays(step, shading.vertex);
  sight.resources.AddPorts(step, shading);

  ShowCurrentAttributes(context);
  StateTable& state = context.settings.table();
  state.Set("framebuffer", FramebufferState(step, *context.draw_framebuffer));
  state.Set("earlier work", EarlierWork(step));
  sight.state = state.Commit(step.builder());
  return sight;
}

void AddDraw(const Step& step, const Sight& sight, StateId arguments, int64_t count) {
  Context& context = step.context;
  DrawBuilder& builder = step.builder();
  if (!context.id) {
    context.id = builder.AddContext(context.api);
    if (context.is_implicit)
      builder.AddGap(Level::kState, "the contexts: no call made one current, so all such calls are taken for one");
  }
  if (context.settings.has_overflowed()) builder.AddGap(Level::kState, "settings beyond the limit for a context");
  builder.Add({.call = static_cast<int64_t>(step.call.number),
               .count = count,
               .context = context.id,
               .thread = step.tracker.caller.thread,
               .function = step.function.name,
               .markers = context.markers.Get(builder),
               .label = sight.label,
               .levels = {arguments, sight.shaders, sight.uniforms, sight.resources.Commit(step), sight.state}});
}

Rules DrawRules() {
  using enum Listing;
  return {
      {"DrawArrays{,Instanced,InstancedBaseInstance} MultiDrawArrays DrawTransformFeedback{,Stream}{,Instanced}",
       DrawPrimitives, kArrays},
      {"DrawElements{,Instanced}{,BaseVertex}{,BaseInstance} {DrawRange,MultiDraw}Elements{,BaseVertex}",
       DrawPrimitives, kArrays, kIsIndexed},
      {"{,Multi}DrawArraysIndirect{,Count,Bindless,BindlessCount}", DrawPrimitives, kRuns, kIsIndirect},
      {"{,Multi}DrawElementsIndirect{,Count,Bindless,BindlessCount}", DrawPrimitives, kRuns, kIsIndexed | kIsIndirect},
      {"DrawMeshTasks Rect{s,i,f,d}{,v} EvalMesh{1,2} DrawTex{s,i,f,x}{,v}", DrawPrimitives, kGeometry, kHasNoArrays},
      {"{,Multi}DrawMeshTasksIndirect{,Count}", DrawPrimitives, kRuns, kHasNoArrays | kIsIndirect},
      {"DrawPixels", DrawPixels, kGeometry},
      {"End", EndPrimitive, kGeometry},
      {"Clear Clear{Buffer,NamedFramebuffer}{iv,uiv,fv,fi}", Clear, kStored},
      {"Blit{,Named}Framebuffer CopyPixels", Blit, kStored},
      {"Bitmap Accum", WritePixels, kStored},
      {"DispatchCompute{,Indirect,GroupSize}", Dispatch},
  };
}

}  // namespace assay::apitrace::gl
