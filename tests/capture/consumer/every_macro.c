/* Is both C99 and C++11. Prints how many of the macros' arguments were evaluated. */
#include <assay/capture.h>
#include <stdio.h>

static int evaluated = 0;

static const char* Text(const char* text) {
  ++evaluated;
  return text;
}

static unsigned Number(unsigned number) {
  ++evaluated;
  return number;
}

int main(void) {
  const assay_options options = {0, 0};
  const char* const used_only_in_a_macro = "zone";
  if (ASSAY_START(Text("consumer.pftrace"), &options) != 0) return 1;
  ASSAY_THREAD_NAME(Text("main"));
  ASSAY_ZONE_BEGIN(Text(used_only_in_a_macro));
  ASSAY_COUNTER(Text("counter"), Number(1));
  ASSAY_MESSAGE(Text("channel"), Text("message"));
  ASSAY_FLOW(Text("from"), Number(1));
  ASSAY_FLOW_END(Text("to"), Number(1));
  ASSAY_SHADER_SOURCE(Number(1), Text("source"));
  ASSAY_SET_CONTEXT(Number(1));
  ASSAY_BIND_SHADER(ASSAY_STAGE_VERTEX, Number(1));
  ASSAY_DRAW(Text("draw"), Number(1), Number(2), Number(3));
  ASSAY_UNBIND_SHADER(ASSAY_STAGE_VERTEX);
  ASSAY_CLEAR_CONTEXT();
  if (ASSAY_IS_CAPTURING()) ASSAY_FRAME();
  ASSAY_ZONE_END();
#ifdef __cplusplus
  {
    ASSAY_ZONE(Text("scope"));
    ASSAY_ZONE(Text("scope"));
  }
#endif
  ASSAY_FLUSH();
  printf("%d\n", evaluated);
  return ASSAY_STOP();
}
