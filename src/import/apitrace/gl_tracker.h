#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>
#include <string>

#include "import/apitrace/call.h"
#include "import/apitrace/caller.h"
#include "import/apitrace/gl_context.h"
#include "import/apitrace/gl_functions.h"
#include "import/apitrace/state_cache.h"

namespace assay::apitrace::gl {

struct ListRun;

// Follows GL and GLES through a capture. It holds what belongs to the process; the rules of the functions do the work.
struct Tracker {
  struct Mapping {
    std::shared_ptr<Buffer> buffer;
    uint64_t offset = 0;
    uint64_t size = 0;
  };
  struct Thread {
    std::shared_ptr<Context> context;
    bool makes_desktop_contexts = false;  // As set by eglBindAPI.
  };
  struct Caches {
    StateCache arguments, shaders, uniforms, buffers, layouts, image_units, resources, work, work_runs;
  };

  explicit Tracker(DrawBuilder& draw_builder) : builder(draw_builder) {}

  void Play(const Call& call, const Function& function, const Caller& by);
  Thread& thread() { return threads[caller.thread.index]; }
  // The name of a type of vertex data, remembered from the call that gave it.
  uint64_t NoteType(Value type);

  DrawBuilder& builder;
  Caller caller;
  std::vector<Thread> threads;
  absl::flat_hash_map<uint64_t, std::shared_ptr<Context>> contexts;  // By handle.
  std::shared_ptr<Context> implicit_context;
  std::map<uint64_t, Mapping> mappings;  // By address.
  absl::flat_hash_map<uint64_t, std::string> type_names;
  uint64_t storage_changes = 1;  // To the format or size of any image.
  Caches caches;
  RepeatBudget budget;
  ListRun* list_run = nullptr;  // While a display list runs.
  std::string text;             // Scratch space.
};

// One call in its context.
struct Step {
  Value operator[](size_t argument) const { return call[argument]; }
  uint32_t variant() const { return function.rule->variant; }
  ShareGroup& shared() const { return *context.shared; }
  DrawBuilder& builder() const { return tracker.builder; }
  // Whether the core name has this in it.
  bool Is(std::string_view part) const { return function.core_name.find(part) != std::string::npos; }
  // Empty, and valid until it is next asked for.
  std::string& Scratch() const {
    tracker.text.clear();
    return tracker.text;
  }

  Tracker& tracker;
  Context& context;
  const Call& call;
  const Function& function;
};

}  // namespace assay::apitrace::gl
