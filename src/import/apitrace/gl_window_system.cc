// Contexts, frames and markers: GLX, EGL, WGL, CGL and the debug extensions.

#include "import/apitrace/gl_tracker.h"

namespace assay::apitrace::gl {
namespace {

constexpr uint32_t kSharesNothing = 99;

// One that was made before the capture began comes into being here.
std::shared_ptr<Context> ContextOf(Tracker& tracker, Value handle) {
  if (handle.Unsigned() == 0) return nullptr;
  std::shared_ptr<Context>& context = tracker.contexts[handle.Unsigned()];
  if (!context) context = std::make_shared<Context>();
  return context;
}

// The variant is the argument with the context to share with.
void CreateContext(const Step& step) {
  const Value handle = step.Is("CGL") ? step.call.Last()[0] : step.call.Result();
  if (handle.Unsigned() == 0) return;
  auto context = std::make_shared<Context>();
  if (const auto other = ContextOf(step.tracker, step[step.variant()])) context->shared = other->shared;
  if (step.Is("egl") && !step.tracker.thread().makes_desktop_contexts) context->api = "OpenGL ES";
  step.tracker.contexts[handle.Unsigned()] = std::move(context);
}

void DestroyContext(const Step& step) { step.tracker.contexts.erase(step.call.Last().Unsigned()); }

void ShareLists(const Step& step) {
  const auto first = ContextOf(step.tracker, step[0]);
  const auto second = ContextOf(step.tracker, step[1]);
  if (first && second) second->shared = first->shared;
}

void MakeCurrent(const Step& step) {
  // CGL returns an error code, and the others whether they succeeded.
  const Value result = step.call.Result();
  if (result && (result.Unsigned() == 0) != step.Is("CGL")) return;
  step.tracker.thread().context = ContextOf(step.tracker, step.call.Last());
}

void ReleaseThread(const Step& step) { step.tracker.thread() = {}; }

void BindApi(const Step& step) {
  constexpr uint64_t kEglOpenGlApi = 0x30a2;
  step.tracker.thread().makes_desktop_contexts = step[0].Unsigned() == kEglOpenGlApi;
}

void EndFrame(const Step& step) {
  const Caller& caller = step.tracker.caller;
  step.builder().EndFrame(caller.thread, kUnknownTime, static_cast<int64_t>(step.call.number), caller.calls);
}

// The last two arguments are a length and a text. Some extensions have 0 for "no length", and the others -1.
std::string_view FinalText(const Step& step) {
  const int64_t length = step[step.call.size() - 2].Signed();
  const std::string_view text = step.call.Last().Bytes();
  return length > 0 ? text.substr(0, length) : text;
}

void PushGroup(const Step& step) { step.context.markers.Push(FinalText(step)); }
void PopGroup(const Step& step) { step.context.markers.Pop(); }

void LabelObject(const Step& step) {
  const std::string_view text = FinalText(step);
  const StringId label = text.empty() ? StringId{} : step.builder().Intern(text);
  const uint64_t kind = step[0].Unsigned();
  const bool is_program = kind == 0x82e2 || kind == 0x8b40;   // GL_PROGRAM, GL_PROGRAM_OBJECT_EXT
  const bool is_pipeline = kind == 0x82e4 || kind == 0x8a4f;  // GL_PROGRAM_PIPELINE, and its _OBJECT_EXT
  if (const auto program = is_program ? step.shared().programs.Get(step[1]) : nullptr) program->label = label;
  if (const auto pipeline = is_pipeline ? step.context.pipelines.Get(step[1]) : nullptr) pipeline->label = label;
}

}  // namespace

Rules WindowSystemRules() {
  using enum Listing;
  return {
      {"wglCreate{,Layer}Context", CreateContext, kRuns, kSharesNothing},
      {"wglCreateContextAttribs CGLCreateContext", CreateContext, kRuns, 1},
      {"glXCreateContext{,Attribs} eglCreateContext", CreateContext, kRuns, 2},
      {"glXCreateNewContext glXCreateContextWithConfigSGIX", CreateContext, kRuns, 3},
      {"{glX,egl,CGL}DestroyContext wglDeleteContext", DestroyContext},
      {"wglShareLists", ShareLists},
      {"{glX,egl,wgl}MakeCurrent {glX,wgl}MakeContextCurrent glXMakeCurrentRead CGLSetCurrentContext", MakeCurrent},
      {"eglReleaseThread", ReleaseThread},
      {"eglBindAPI", BindApi},
      {"{glX,egl,wgl}SwapBuffers {glX,wgl}SwapBuffersMscOML eglSwapBuffersWithDamage wglSwap{Layer,Multiple}Buffers "
       "CGLFlushDrawable FrameTerminatorGREMEDY",
       EndFrame},
      {"Push{DebugGroup,GroupMarker}", PushGroup},
      {"Pop{DebugGroup,GroupMarker}", PopGroup},
      {"ObjectLabel LabelObject", LabelObject},
  };
}

}  // namespace assay::apitrace::gl
