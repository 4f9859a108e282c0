#include "import/apitrace/player.h"

#include <string>

namespace assay::apitrace {

// A capture holds no process id.
Player::Player(TraceBuilder& builder)
    : builder_(builder),
      pid_(builder.trace().dictionary.Identify(int64_t{0})),
      process_(builder.ProcessFor(pid_)),
      draws_(builder.trace(), process_) {}

Player::Function& Player::FunctionOf(const Signature& signature) {
  if (signature.index >= by_signature_.size()) by_signature_.resize(signature.index + 1);
  Function*& known = by_signature_[signature.index];
  if (known != nullptr) return *known;

  const auto [entry, is_new] = by_name_.try_emplace(signature.name);
  Function& function = *(known = &entry->second);
  if (!is_new) return function;
  in_order_.push_back(&function);
  function.count.function = draws_.Intern(signature.name);
  function.direct3d = Direct3d::RoleOf(signature.name);
  if (function.direct3d == Direct3d::Role::kForeign) {
    function.gl = gl::Resolve(signature.name, function.count.function);
    function.count.effect = function.gl.effect;
  } else {
    function.count.effect = Direct3d::EffectOf(function.direct3d);
  }
  return function;
}

void Player::Play(const Call& call) {
  if (!caller_.thread || call.thread != thread_number_) {
    thread_number_ = call.thread;
    caller_.thread = builder_.ThreadFor(pid_, builder_.trace().dictionary.Identify(static_cast<int64_t>(call.thread)));
  }
  ++caller_.calls;
  Function& function = FunctionOf(*call.signature);
  ++function.count.calls;
  function.count.fake_calls += call.is_fake ? 1 : 0;
  function.bytes += call.encoded_size;
  if (function.direct3d != Direct3d::Role::kForeign) {
    direct3d_.Play(call, function.direct3d, caller_);
  } else if (function.gl.rule != nullptr) {
    gl_.Play(call, function.gl, caller_);
  }
}

void Player::Finish() {
  Trace& trace = builder_.trace();
  for (const Function* function : in_order_) {
    const CallCount& count = function->count;
    trace.graphics.calls.push_back(count);
    if (count.effect == CallEffect::kModelled) {
      trace.ledger.records.imported += count.calls;
      trace.ledger.bytes.decoded += function->bytes;
    } else {
      trace.ledger.Skip(count.effect == CallEffect::kNone ? "call that no draw depends on" : "unmodelled call",
                        {count.calls, function->bytes});
    }
  }
}

}  // namespace assay::apitrace
