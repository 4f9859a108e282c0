// A program whose allocator has a zone, as engines' allocators do. Prints how many allocations and locks its thread
// needed for each of: its first event, many ordinary events, and a shader's source.

#include <assay/capture.h>
#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

constinit thread_local int allocations = 0;
constinit thread_local int locks = 0;

template <class Work>
void PrintNeeds(Work work) {
  allocations = locks = 0;
  work();
  std::printf("%d\n%d\n", allocations, locks);
}

void OrdinaryEvents() {
  for (int index = 0; index < 200; ++index) {
    ASSAY_ZONE("zone");
    ASSAY_FRAME();
    ASSAY_COUNTER("counter", index);
    ASSAY_MESSAGE("channel", "a message that is too long for any small string");
    ASSAY_FLOW("flow", index);
    ASSAY_FLOW_END("flow", index);
    ASSAY_SET_CONTEXT(1);
    ASSAY_BIND_SHADER(ASSAY_STAGE_VERTEX, 1);
    ASSAY_DRAW("draw", 1, 2, 3);
    ASSAY_UNBIND_SHADER(ASSAY_STAGE_VERTEX);
    ASSAY_THREAD_NAME("thread");
  }
}

}  // namespace

void* operator new(size_t size) {
  ASSAY_ZONE("allocate");
  ++allocations;
  return std::malloc(size);
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  ASSAY_ZONE("free");
  std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept { operator delete(memory); }

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  ++locks;
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"))(mutex);
}

int main() {
  std::thread([] {
    PrintNeeds([] { ASSAY_FRAME(); });
    PrintNeeds(OrdinaryEvents);
    PrintNeeds([] { ASSAY_SHADER_SOURCE(1, "a source that is too long for any small string"); });
  }).join();
}
