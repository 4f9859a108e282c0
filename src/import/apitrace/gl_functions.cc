#include "import/apitrace/gl_functions.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <deque>

namespace assay::apitrace::gl {
namespace {

constexpr auto kVendors = std::to_array<std::string_view>(
    {"ARB", "EXT", "OES", "KHR", "NV", "AMD", "ATI", "APPLE", "ANGLE", "INTEL", "MESA", "IMG", "OVR", "SGIS", "SGI"});
constexpr auto kApiPrefixes = std::to_array<std::string_view>({"glX", "egl", "wgl", "CGL", "gl"});

// What follows the API's prefix in a function that only asks.
constexpr auto kQueryVerbs =
    std::to_array<std::string_view>({"Get", "Is", "Query", "Choose", "Describe", "Check", "Are", "Validate"});

// Objects come into being at their first use, so making a name changes nothing. Nor does deleting a shader or a
// program, which lasts while it is in use.
constexpr std::string_view kHarmless =
    "Gen{Buffers,Textures,Samplers,VertexArrays,Framebuffers,Renderbuffers,Lists,Queries,Programs,ProgramPipelines} "
    "Create{Buffers,Samplers,VertexArrays,Framebuffers,Renderbuffers,Queries,ProgramPipelines} "
    "{Gen,Create,Delete}TransformFeedbacks Delete{Shader,Program,Object,Queries,Sync} "
    "Flush Finish FenceSync {Client,}WaitSync {Gen,Delete}Fences {Set,Test,Finish}Fence MemoryBarrier{,ByRegion} "
    "{Texture,Blend}Barrier FlushMapped{,Named}BufferRange {Begin,End}Query{,Indexed} BufferParameteri "
    "DebugMessage{Callback,Control,Insert} InsertEventMarker StringMarkerGREMEDY ObjectPtrLabel "
    "ReleaseShaderCompiler MaxShaderCompilerThreads ProgramParameteri PrioritizeTextures {Lock,Unlock}Arrays "
    "Invalidate{,Sub}Framebuffer InvalidateNamedFramebuffer{,Sub}Data DiscardFramebuffer InvalidateTex{,Sub}Image "
    "InitNames {Load,Push,Pop}Name PassThrough {Select,Feedback}Buffer "
    "{glX,egl,wgl}SwapInterval glXWait{GL,X} glX{Create,Destroy}{Window,Pbuffer,Pixmap,GLXPixmap} glXSelectEvent "
    "egl{Initialize,Terminate,SurfaceAttrib,DestroySurface,SetDamageRegion} eglWait{Client,GL,Native} "
    "eglCreate{,Platform}{Window,Pixmap}Surface eglCreatePbufferSurface egl{Create,Destroy,ClientWait,Wait}Sync "
    "egl{Create,Destroy}Image wglSetPixelFormat CGL{Destroy,Retain,Release}PixelFormat "
    "CGL{Lock,Unlock,Update,Retain,Release}Context CGLSet{Parameter,Surface,VirtualScreen} CGLClearDrawable";

// Named like a modelled function but for the suffix, and with other arguments or another meaning.
constexpr std::string_view kFalseFriends = "VertexAttribPointerNV ProgramParameteri{ARB,EXT}";

template <class Visitor>
void ExpandBraces(const std::string& pattern, const Visitor& visit) {
  const size_t open = pattern.find('{');
  if (open == std::string::npos) return visit(pattern);
  const size_t close = pattern.find('}', open);
  for (size_t start = open + 1, end = 0; start <= close; start = end + 1) {
    end = pattern.find_first_of(",}", start);
    ExpandBraces(pattern.substr(0, open).append(pattern, start, end - start).append(pattern, close + 1), visit);
  }
}

class FunctionIndex {
 public:
  struct Entry {
    CallEffect effect;
    const Rule* rule = nullptr;
  };

  FunctionIndex() {
    Add(kHarmless, {CallEffect::kNone});
    Add(kFalseFriends, {CallEffect::kUnmodelled});
    for (const auto make :
         {WindowSystemRules, ProgramRules, UniformRules, MatrixRules, BufferRules, VertexArrayRules, ImmediateRules,
          TextureRules, FramebufferRules, SettingRules, CapabilityRules, ListRules, DrawRules}) {
      for (const Rule& rule : make()) Add(rule.names, {CallEffect::kModelled, &rules_.emplace_back(rule)});
    }
  }

  const Entry* Find(std::string_view name) const {
    if (name.starts_with("gl") && !name.starts_with("glX")) {
      name.remove_prefix(2);
    } else if (name.empty() || (name[0] >= 'A' && name[0] <= 'Z' && !name.starts_with("CGL"))) {
      return nullptr;
    }
    const auto found = entries_.find(std::string(name));
    return found == entries_.end() ? nullptr : &found->second;
  }

 private:
  void Add(std::string_view patterns, Entry entry) {
    for (size_t start = 0, end = 0; start < patterns.size(); start = end + 1) {
      end = std::min(patterns.find(' ', start), patterns.size());
      ExpandBraces(std::string(patterns.substr(start, end - start)),
                   [&](const std::string& name) { entries_[name] = entry; });
    }
  }

  std::deque<Rule> rules_;
  absl::flat_hash_map<std::string, Entry> entries_;
};

std::string_view WithoutVendor(std::string_view name) {
  const auto* vendor = std::ranges::find_if(kVendors, [&](std::string_view each) { return name.ends_with(each); });
  return vendor == kVendors.end() ? name : name.substr(0, name.size() - vendor->size());
}

bool IsQuery(std::string_view name) {
  const auto* api = std::ranges::find_if(kApiPrefixes, [&](std::string_view each) { return name.starts_with(each); });
  if (api == kApiPrefixes.end()) return false;
  return std::ranges::any_of(kQueryVerbs,
                             [&](std::string_view verb) { return name.substr(api->size()).starts_with(verb); });
}

}  // namespace

Function Resolve(std::string_view name, StringId interned) {
  static const FunctionIndex index;
  const std::string_view core_name = WithoutVendor(name);
  Function function{.name = interned, .core_name = std::string(core_name), .digest = Digest::Of(core_name)};
  const FunctionIndex::Entry* entry = index.Find(name);
  if (entry == nullptr) entry = index.Find(core_name);
  if (entry != nullptr) {
    function.effect = entry->effect;
    function.rule = entry->rule;
  } else if (IsQuery(name)) {
    function.effect = CallEffect::kNone;
  }
  return function;
}

}  // namespace assay::apitrace::gl
