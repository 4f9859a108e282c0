// Unloads a library while a thread that has recorded in it is alive. Prints 1 if it was really unloaded.

#include <dlfcn.h>

#include <cstdio>
#include <latch>
#include <thread>

int main(int /*argc*/, char** argv) {
  void* const plugin = dlopen(argv[1], RTLD_NOW);
  if (plugin == nullptr) return 2;
  std::latch has_worked(1);
  std::latch is_unloaded(1);
  const std::jthread worker([&] {
    reinterpret_cast<void (*)()>(dlsym(plugin, "Work"))();
    has_worked.count_down();
    is_unloaded.wait();
  });
  has_worked.wait();
  dlclose(plugin);
  std::printf("%d\n", dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == nullptr ? 1 : 0);
  is_unloaded.count_down();
}
