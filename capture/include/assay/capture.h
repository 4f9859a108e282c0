/* Records what a program does, as a Perfetto trace. For C99 and C++11, on Linux. See docs/capture.md.
 *
 * Use the macros. With ASSAY_CAPTURE_DISABLED defined they check their arguments' types, evaluate nothing and need no
 * library. Otherwise they record nothing until ASSAY_START, unless ASSAY_CAPTURE is set in the environment.
 *
 * Any thread may use any of them, but a signal handler may not. Text is copied during the call. It is a C string, or in
 * C++ anything with data() and size().
 */
#ifndef ASSAY_CAPTURE_H
#define ASSAY_CAPTURE_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

/* Zero is the default of each member, and will be of any that is added. */
typedef struct assay_options {
  size_t buffer_bytes;   /* For each thread. 4 MiB by default. */
  uint32_t sample_hertz; /* Samples for each second of a thread's CPU time. None by default. */
} assay_options;

typedef enum assay_stage {
  ASSAY_STAGE_VERTEX = 0,
  ASSAY_STAGE_TESS_CONTROL = 1,
  ASSAY_STAGE_TESS_EVALUATION = 2,
  ASSAY_STAGE_GEOMETRY = 3,
  ASSAY_STAGE_FRAGMENT = 4,
  ASSAY_STAGE_COMPUTE = 5,
  ASSAY_STAGE_TASK = 6,
  ASSAY_STAGE_MESH = 7
} assay_stage;

/* These three give 0 or an errno value. `options` may be null. A capture also stops when the program exits. */
#define ASSAY_START(path, options) ASSAY_INTERNAL_INT(assay_start(path, options))
#define ASSAY_STOP() ASSAY_INTERNAL_INT(assay_stop())
/* Waits until all that was recorded before is in the file. */
#define ASSAY_FLUSH() ASSAY_INTERNAL_INT(assay_flush())
#define ASSAY_IS_CAPTURING() ASSAY_INTERNAL_INT(assay_is_capturing())

/* May come before the capture starts. */
#define ASSAY_THREAD_NAME(name) ASSAY_INTERNAL_DO(assay_thread_name(assay_text_of(name)))

/* Zones nest on their thread. In C++, ASSAY_ZONE(name) lasts until the end of its scope. */
#define ASSAY_ZONE_BEGIN(name) ASSAY_INTERNAL_DO(assay_zone_begin(assay_text_of(name)))
#define ASSAY_ZONE_END() ASSAY_INTERNAL_DO(assay_zone_end())

/* Ends a frame and starts the next. */
#define ASSAY_FRAME() ASSAY_INTERNAL_DO(assay_frame())
/* All threads share the counter of one name. Its value is a double. */
#define ASSAY_COUNTER(name, value) ASSAY_INTERNAL_DO(assay_counter(assay_text_of(name), ASSAY_INTERNAL_DOUBLE(value)))
#define ASSAY_MESSAGE(channel, text) ASSAY_INTERNAL_DO(assay_message(assay_text_of(channel), assay_text_of(text)))

/* A flow links named points, on any threads. The first with an id starts it, and after its end the id is free again. */
#define ASSAY_FLOW(name, id) ASSAY_INTERNAL_DO(assay_flow(assay_text_of(name), id))
#define ASSAY_FLOW_END(name, id) ASSAY_INTERNAL_DO(assay_flow_end(assay_text_of(name), id))

/* The numbers are the program's own, and 0 is as good as any. `state` stands for all else that affects the draw. */
#define ASSAY_DRAW(name, pipeline, vertices, state) \
  ASSAY_INTERNAL_DO(assay_draw(assay_text_of(name), pipeline, vertices, state))
#define ASSAY_BIND_SHADER(stage, shader) ASSAY_INTERNAL_DO(assay_bind_shader(stage, shader))
#define ASSAY_UNBIND_SHADER(stage) ASSAY_INTERNAL_DO(assay_unbind_shader(stage))
/* Once for each shader, before it is bound. This one allocates, and may wait. */
#define ASSAY_SHADER_SOURCE(shader, source) ASSAY_INTERNAL_DO(assay_shader_source(shader, assay_text_of(source)))

/* Bindings and draws belong to their thread, or to the context that it has set, even before the capture started. */
#define ASSAY_SET_CONTEXT(context) ASSAY_INTERNAL_DO(assay_set_context(context))
#define ASSAY_CLEAR_CONTEXT() ASSAY_INTERNAL_DO(assay_clear_context())

/* What the macros call. Bindings for other languages may call these too. */

typedef struct assay_text {
  const char* data;
  size_t size;
} assay_text;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

int assay_start(const char* path, const assay_options* options);
int assay_stop(void);
int assay_flush(void);
int assay_is_capturing(void);
void assay_thread_name(assay_text name);
void assay_zone_begin(assay_text name);
void assay_zone_end(void);
void assay_frame(void);
void assay_counter(assay_text name, double value);
void assay_message(assay_text channel, assay_text text);
void assay_flow(assay_text name, uint64_t id);
void assay_flow_end(assay_text name, uint64_t id);
void assay_draw(assay_text name, uint64_t pipeline, uint64_t vertices, uint64_t state);
void assay_bind_shader(assay_stage stage, uint64_t shader);
void assay_unbind_shader(assay_stage stage);
void assay_shader_source(uint64_t shader, assay_text source);
void assay_set_context(uint64_t context);
void assay_clear_context(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* Inlined, so that the compiler measures a literal. */
static inline __attribute__((always_inline)) assay_text assay_text_of(const char* string) {
  const assay_text text = {string, string ? __builtin_strlen(string) : 0};
  return text;
}

#ifdef ASSAY_CAPTURE_DISABLED
/* The call is still compiled, so that it cannot rot, and so that its arguments count as used. */
#define ASSAY_INTERNAL_DO(call) (0 ? (call) : (void)0)
#define ASSAY_INTERNAL_INT(call) assay_internal_result(0 ? (call) : 0)
/* Unlike a constant, it may be left unused without a warning. */
static inline __attribute__((always_inline)) int assay_internal_result(int result) { return result; }
#else
#define ASSAY_INTERNAL_DO(call) (call)
#define ASSAY_INTERNAL_INT(call) (call)
#endif

#ifdef __cplusplus
#define ASSAY_INTERNAL_DOUBLE(value) static_cast<double>(value)

template <class String>
static inline auto assay_text_of(const String& string) -> decltype(assay_text{string.data(), string.size()}) {
  return {string.data(), string.size()};
}

#ifdef ASSAY_CAPTURE_DISABLED
#define ASSAY_ZONE(name) ASSAY_ZONE_BEGIN(name)
#else
#define ASSAY_INTERNAL_PASTE(a, b) a##b
#define ASSAY_INTERNAL_ZONE(number) ASSAY_INTERNAL_PASTE(assay_zone_, number)
#define ASSAY_ZONE(name) const assay_scoped_zone ASSAY_INTERNAL_ZONE(__COUNTER__)(assay_text_of(name))

class assay_scoped_zone {
 public:
  explicit assay_scoped_zone(assay_text name) { assay_zone_begin(name); }
  ~assay_scoped_zone() { assay_zone_end(); }
  assay_scoped_zone(const assay_scoped_zone&) = delete;
  assay_scoped_zone& operator=(const assay_scoped_zone&) = delete;
};
#endif

#else
#define ASSAY_INTERNAL_DOUBLE(value) ((double)(value))
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif /* ASSAY_CAPTURE_H */
