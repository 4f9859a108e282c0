#include <array>
#include <bit>
#include <string_view>
#include <utility>

#include "assay/capture.h"
#include "environment.h"
#include "errors.h"
#include "lifecycle.h"

namespace assay::capture {

// If the program and its libraries each hold a copy of this one, the loader binds all calls to the same copy. This is
// exported so that it goes there too, and no idle copy takes the file.
extern "C" [[gnu::visibility("default")]] void assay_internal_load() {
  static constinit bool is_loaded = false;
  if (!std::exchange(is_loaded, true)) StartFromEnvironment();
}

namespace {

using Kind = Record::Kind;

// They are in this file because a linker takes it from the archive whenever any call is used. The priority puts them
// around the program's own static constructors and destructors.
[[gnu::constructor(101)]] void OnLoad() {
  void (*const volatile load)() = assay_internal_load;  // The compiler must not bind it.
  load();
}
[[gnu::destructor(101)]] void OnUnload() { ShutDown(); }

std::string_view View(assay_text text) { return {text.data, text.size}; }

template <class... Numbers>
[[gnu::always_inline]] inline void AddEvent(Kind kind, assay_text text, Numbers... numbers) {
  if (ThreadLog* const log = CurrentLog())
    log->Add(kind, std::array<uint64_t, sizeof...(numbers)>{numbers...}, View(text));
}

template <class... Numbers>
[[gnu::always_inline]] inline void AddInContext(Kind kind, assay_text text, Numbers... numbers) {
  this_thread.has_context ? AddEvent(kind, text, numbers..., this_thread.context) : AddEvent(kind, text, numbers...);
}

}  // namespace

// Having C linkage, these are the functions that the header declares outside any namespace.
#pragma GCC visibility push(default)
extern "C" {

int assay_start(const char* path, const assay_options* options) {
  if (path == nullptr) return EINVAL;
  return Start([path] { return TraceFile::Replace(path); }, options != nullptr ? *options : assay_options{});
}

int assay_stop() { return Stop(); }
int assay_flush() { return Flush(); }
int assay_is_capturing() { return running_capture.load(std::memory_order_relaxed) != 0 ? 1 : 0; }

void assay_thread_name(assay_text name) {
  this_thread.name_size = static_cast<uint8_t>(std::min(name.size, this_thread.name.size()));
  CopyText(View(name), this_thread.name.data(), this_thread.name_size);
  AddEvent(Kind::kThreadName, {this_thread.name.data(), this_thread.name_size});
}

void assay_zone_begin(assay_text name) {
  if (ThreadLog* const log = CurrentLog()) log->BeginZone(View(name));
  ++this_thread.depth;
}

void assay_zone_end() {
  // An end too many is the program's mistake, which the trace should show.
  if (this_thread.depth == 0) [[unlikely]]
    return AddEvent(Kind::kZoneEnd, {});
  --this_thread.depth;
  if (ThreadLog* const log = CurrentLog()) log->EndZone();
}

void assay_frame() { AddEvent(Kind::kFrame, {}); }
void assay_counter(assay_text name, double value) { AddEvent(Kind::kCounter, name, std::bit_cast<uint64_t>(value)); }
void assay_flow(assay_text name, uint64_t id) { AddEvent(Kind::kFlow, name, id); }
void assay_flow_end(assay_text name, uint64_t id) { AddEvent(Kind::kFlowEnd, name, id); }

void assay_message(assay_text channel, assay_text text) {
  if (ThreadLog* const log = CurrentLog()) log->AddMessage(View(channel), View(text));
}

void assay_draw(assay_text name, uint64_t pipeline, uint64_t vertices, uint64_t state) {
  AddInContext(Kind::kDraw, name, pipeline, vertices, state);
}

void assay_bind_shader(assay_stage stage, uint64_t shader) {
  AddInContext(Kind::kBindShader, {}, static_cast<uint64_t>(stage), shader);
}

void assay_unbind_shader(assay_stage stage) { AddInContext(Kind::kUnbindShader, {}, static_cast<uint64_t>(stage)); }

void assay_shader_source(uint64_t shader, assay_text source) {
  ThreadLog* const log = CurrentLog();
  if (log == nullptr) return;
  const Muted muted;
  // Every later draw with this shader depends on it, so it is worth a wait.
  if (!log->HasRoomForSource()) Flush();
  if (const int error = ErrorOf([&] { log->AddShaderSource(shader, View(source)); })) Fail(error);
}

void assay_set_context(uint64_t context) {
  this_thread.context = context;
  this_thread.has_context = true;
}

void assay_clear_context() { this_thread.has_context = false; }

}  // extern "C"
#pragma GCC visibility pop
}  // namespace assay::capture
