// Display lists. A list's geometry is hashed once, as it is compiled; calling it runs only what changes state.

#include "import/apitrace/gl_lists.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/byte_reader.h"
#include "import/apitrace/gl_draws.h"
#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_immediate.h"

namespace assay::apitrace::gl {

// One glCallList, with all that it calls in turn. It is one draw, which sees the state in which it first draws.
struct ListRun {
  std::optional<Sight> sight;
  Digest digest;
  uint64_t calls = 0;
  int depth = 0;
};

namespace {

constexpr int kDeepestList = 64;

Digest DigestOfState(const Step& step, StateId state) { return step.builder().trace().graphics.DigestOf(state); }

// The objects that a list binds are compared by what they hold when it draws with them.
void DrawWithinList(const Step& step, ListRun& run) {
  if (!run.sight) return void(run.sight = Look(step, false));
  const Sight sight = Look(step, false);
  run.digest = Digest::Of({run.digest, DigestOfState(step, sight.shaders), DigestOfState(step, sight.uniforms),
                           DigestOfState(step, sight.resources.Commit(step))});
}

void RunList(const Step& step, ListRun& run, uint64_t name) {
  const auto found = step.shared().lists.find(name);
  if (found == step.shared().lists.end() || run.depth == kDeepestList) return;
  const DisplayList& list = *found->second;
  run.digest = Digest::Of({run.digest, list.digest});
  run.calls += list.calls;
  if (!step.tracker.budget.Spend(list.cost, step.tracker.caller))
    return step.builder().AddGap(Level::kShader, "what display lists set, as they repeat more calls than the limit");
  ++run.depth;
  for (const DisplayList::Entry& entry : list.entries) {
    entry.function == nullptr ? DrawWithinList(step, run)
                              : entry.function->rule->run({step.tracker, step.context, entry.call, *entry.function});
  }
  --run.depth;
}

// Of the lists in the argument of glCallLists, before the base is added.
std::vector<uint64_t> ListOffsets(const Step& step) {
  constexpr uint64_t kTwoBytes = 0x1407;
  const uint64_t type = step[1].Unsigned();
  ByteReader bytes(step[2].Bytes());
  if (bytes.rest().size() < step[2].AsBlob().size || type < kByte || type > kTwoBytes + 2) {
    step.builder().AddGap(Level::kResource, "the lists of a very long glCallLists");
    return {};
  }
  const auto next = [&]() -> int64_t {
    switch (type) {
      case kByte: return static_cast<int8_t>(bytes.U8());
      case kUnsignedByte: return bytes.U8();
      case kShort: return static_cast<int16_t>(bytes.U16());
      case kUnsignedShort: return bytes.U16();
      case kInt:
      case kUnsignedInt: return bytes.I32();
      case kFloat: return std::llround(std::bit_cast<float>(bytes.U32()));
      default: {
        int64_t offset = 0;
        for (const char byte : bytes.Take(type - kTwoBytes + 2)) offset = offset << 8 | static_cast<uint8_t>(byte);
        return offset;
      }
    }
  };
  std::vector<uint64_t> offsets;
  while (!bytes.rest().empty()) offsets.push_back(next());
  return offsets;
}

void RunNamedLists(const Step& step, ListRun& run) {
  if (step.call.size() == 1) return RunList(step, run, step[0].Unsigned());
  const std::string_view text = step.context.settings.Get("GL_LIST_BASE");
  uint64_t base = 0;
  std::from_chars(text.begin(), text.end(), base);
  for (const uint64_t offset : ListOffsets(step)) RunList(step, run, static_cast<uint32_t>(base + offset));
}

void CallLists(const Step& step) {
  if (step.tracker.list_run != nullptr) return RunNamedLists(step, *step.tracker.list_run);
  ListRun run;
  step.tracker.list_run = &run;
  RunNamedLists(step, run);
  step.tracker.list_run = nullptr;
  if (!run.sight) run.sight = Look(step, false);
  run.sight->resources.Add(
      Resources::Use::kList,
      step.tracker.caches.buffers.Get(step.builder(), Digest::Of({run.digest}), [&](StateTable& fields) {
        fields.Set("contents", fmt::format("{} calls, {}", run.calls, run.digest.Hex()));
      }));
  AddDraw(step, *run.sight, ArgumentState(step));
}

void NewList(const Step& step) {
  constexpr uint64_t kCompileAndExecute = 0x1301;
  if (!step.context.open_list)
    step.context.open_list = OpenList{step[0].Unsigned(), step[1].Unsigned() == kCompileAndExecute};
}

void EndList(const Step& step) {
  if (auto open = std::exchange(step.context.open_list, std::nullopt))
    step.shared().lists[open->name] = std::make_shared<DisplayList>(std::move(open->list));
}

void DeleteLists(const Step& step) {
  auto& lists = step.shared().lists;
  const uint64_t first = step[0].Unsigned();
  for (auto list = lists.lower_bound(first); list != lists.end() && list->first - first < step[1].Unsigned();)
    list = lists.erase(list);
}

void Store(OpenList& open, const Step& step) {
  open.list.entries.push_back({&step.function, step.call});
  open.list.cost += 1 + step.call.Memory() / 256;
}

}  // namespace

void Compile(const Step& step) {
  OpenList& open = *step.context.open_list;
  DisplayList& list = open.list;
  const Listing listing = step.function.rule->listing;
  ++list.calls;
  list.digest = Digest::Of({list.digest, step.function.digest});
  if (listing != Listing::kNamesObjects && listing != Listing::kCallsLists && !step.Is("ListBase") &&
      !step.Is("Named")) {
    for (size_t argument = 0; argument < step.call.size(); ++argument) step[argument].MixInto(list.digest);
  }
  if (listing == Listing::kArrays) {
    Resources arrays;
    arrays.AddVertexArrays(step, nullptr);
    if (step.Is("Elements"))
      arrays.Add(Resources::Use::kIndices, BufferState(step, step.context.vertex_array->indices.get()));
    list.digest = Digest::Of({list.digest, DigestOfState(step, arrays.Commit(step))});
  }

  if (listing == Listing::kGeometry || listing == Listing::kArrays) {
    if (!std::exchange(open.needs_draw_entry, false)) return;
    list.entries.emplace_back();
    ++list.cost;
    open.attribute_entries.clear();
  } else if (listing == Listing::kAttribute) {
    // Only the last of a run of values outlasts the list.
    const auto [entry, is_first] =
        open.attribute_entries.try_emplace(AttributeOf(step).value_or(kAttributes), list.entries.size());
    is_first ? Store(open, step) : void(list.entries[entry->second] = {&step.function, step.call});
  } else {
    Store(open, step);
    open.attribute_entries.clear();
    open.needs_draw_entry |= listing != Listing::kStored;
  }
}

Rules ListRules() {
  return {
      {"NewList", NewList},
      {"EndList", EndList},
      {"DeleteLists", DeleteLists},
      {"CallList{,s}", CallLists, Listing::kCallsLists},
  };
}

}  // namespace assay::apitrace::gl
