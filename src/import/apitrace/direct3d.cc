#include "import/apitrace/direct3d.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>

namespace assay::apitrace {
namespace {

bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

std::string_view MethodOf(std::string_view function) { return function.substr(function.rfind(':') + 1); }

bool HoldsAddressOrData(Value value) {
  for (const Value item : value) {
    if (HoldsAddressOrData(item)) return true;
  }
  return value.kind() == Kind::kPointer || value.kind() == Kind::kNull || value.kind() == Kind::kBlob;
}

}  // namespace

Direct3d::Role Direct3d::RoleOf(std::string_view function) {
  if (function == "D3DPERF_BeginEvent") return Role::kBeginEvent;
  if (function == "D3DPERF_EndEvent") return Role::kEndEvent;
  if (StartsWithAny(function, {"D3DPERF_", "Direct3DCreate", "D3D10CreateDevice", "D3D11CreateDevice", "CreateDXGI"}))
    return Role::kQuery;
  if (!StartsWithAny(function, {"IDirect3D", "ID3D", "IDXGI", "IUnknown::"})) return Role::kForeign;

  const std::string_view method = MethodOf(function);
  const bool is_device = StartsWithAny(function, {"IDirect3DDevice", "ID3D10Device", "ID3D11DeviceContext"});
  if (is_device && method.starts_with("Draw")) return Role::kDraw;
  if (method.starts_with("Present")) return Role::kPresent;
  if (method.starts_with("BeginEvent")) return Role::kBeginEvent;
  if (method == "EndEvent") return Role::kEndEvent;
  if (method.starts_with("CreateDeferredContext")) return Role::kCreateDeferred;
  if (method == "FinishCommandList") return Role::kFinishList;
  if (method == "ExecuteCommandList") return Role::kExecuteList;
  const bool is_query = StartsWithAny(method, {"Get", "Check", "Enum", "Is", "QueryInterface", "AddRef", "Release",
                                               "SetMarker", "SetPrivateData", "BeginScene", "EndScene", "Flush"});
  return is_query ? Role::kQuery : Role::kUnmodelled;
}

CallEffect Direct3d::EffectOf(Role role) {
  if (role == Role::kUnmodelled) return CallEffect::kUnmodelled;
  return role == Role::kQuery ? CallEffect::kNone : CallEffect::kModelled;
}

void Direct3d::Play(const Call& call, Role role, const Caller& caller) {
  constexpr uint64_t kOnlyTest = 1;  // DXGI_PRESENT_TEST
  const uint64_t object = call[0].Unsigned();
  switch (role) {
    case Role::kDraw: Submit(Describe(call, caller), object); break;
    case Role::kPresent:
      if (call.signature->name.starts_with("IDXGI") && (call[2].Unsigned() & kOnlyTest) != 0) break;
      builder_.EndFrame(caller.thread, kUnknownTime, static_cast<int64_t>(call.number), caller.calls);
      break;
    case Role::kBeginEvent: markers_[caller.thread].Push(call[1].Bytes()); break;
    case Role::kEndEvent: markers_[caller.thread].Pop(); break;
    case Role::kCreateDeferred:
      if (const Value context = call.Last()[0]) deferred_contexts_[context.Unsigned()].clear();
      break;
    case Role::kFinishList:
      if (const auto found = deferred_contexts_.find(object); found != deferred_contexts_.end())
        command_lists_[call.Last()[0].Unsigned()] = std::exchange(found->second, {});
      break;
    case Role::kExecuteList: Execute(call, caller); break;
    default: break;
  }
}

Draw Direct3d::Describe(const Call& call, const Caller& caller) {
  Draw draw{.call = static_cast<int64_t>(call.number),
            .thread = caller.thread,
            .function = builder_.Intern(call.signature->name),
            .markers = markers_[caller.thread].Get(builder_)};
  for (const std::string_view name : {"VertexCount", "IndexCount", "VertexCountPerInstance", "IndexCountPerInstance"}) {
    if (const Value count = call.Named(name)) draw.count = count.Signed();
  }
  draw[Level::kCall] = arguments_.Make(builder_, [&](StateTable& fields) {
    // The numbered variants of an interface have the same methods.
    fields.Set("function", MethodOf(call.signature->name));
    for (size_t argument = 1; argument < call.size(); ++argument) {
      if (!HoldsAddressOrData(call[argument])) fields.Set(call.signature->arguments[argument], call[argument].Text());
    }
  });
  return draw;
}

void Direct3d::Submit(Draw draw, uint64_t device) {
  if (const auto deferred = deferred_contexts_.find(device); deferred != deferred_contexts_.end())
    return deferred->second.push_back(draw);
  if (contexts_.empty()) {
    builder_.AddGap(Level::kShader, "Direct3D's shaders", true);
    builder_.AddGap(Level::kUniform, "Direct3D's constants", true);
    builder_.AddGap(Level::kResource, "Direct3D's buffers and textures", true);
    builder_.AddGap(Level::kState, "Direct3D's settings", true);
  }
  ContextId& context = contexts_[device];
  if (!context) context = builder_.AddContext("Direct3D");
  draw.context = context;
  builder_.Add(draw);
}

void Direct3d::Execute(const Call& call, const Caller& caller) {
  const auto list = command_lists_.find(call[1].Unsigned());
  if (list == command_lists_.end()) return builder_.AddGap(Level::kCall, "command lists that were not recorded");
  if (!budget_.Spend(list->second.size(), caller))
    return builder_.AddGap(Level::kCall, "command lists that repeat more draws than the limit");
  for (Draw draw : list->second) {
    draw.submit = static_cast<int64_t>(call.number);
    Submit(draw, call[0].Unsigned());
  }
}

}  // namespace assay::apitrace
