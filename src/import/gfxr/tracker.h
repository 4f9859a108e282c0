#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "import/gfxr/command_pools.h"
#include "import/gfxr/device.h"
#include "import/gfxr/queue.h"

namespace assay::gfxr {

// Hands each Vulkan call to the part that follows it, and counts the calls and frames.
class Tracker {
 public:
  Tracker(Context& context, const std::string& trace_path) : device_(context, trace_path) {}

  void Add(const Call& call);
  // The converter's own mark of a frame's end, which follows a present or stands for another kind of boundary.
  void AddFrameMarker();
  // Adds the gaps that are known only at the end.
  void Finish();

 private:
  using Handler = void (*)(Tracker& tracker, const Call& call);
  struct Function {
    Handler handler = nullptr;
    size_t row = 0;  // Of its count.
  };
  class Handlers;

  Function FunctionNamed(std::string_view name);
  void EndFrame();

  Device device_;
  CommandPools pools_{device_};
  std::map<Handle, Queue> queues_;
  absl::flat_hash_map<std::string, Function> functions_;
  int64_t calls_ = 0;
  int64_t last_index_ = kUnknownTime;
  ThreadId last_thread_;
  bool has_unmarked_present_ = false;
};

}  // namespace assay::gfxr
