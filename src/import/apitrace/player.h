#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <string>
#include <vector>

#include "import/apitrace/call.h"
#include "import/apitrace/direct3d.h"
#include "import/apitrace/gl_tracker.h"
#include "model/builders/trace_builder.h"

namespace assay::apitrace {

// Hands each call to the tracker of its API, and counts it.
class Player {
 public:
  explicit Player(TraceBuilder& builder);

  ProcessId process() const { return process_; }
  void Play(const Call& call);
  // Enters the calls in the ledger and in the table of functions.
  void Finish();

 private:
  struct Function {
    gl::Function gl;
    Direct3d::Role direct3d = Direct3d::Role::kForeign;
    CallCount count;
    uint64_t bytes = 0;
  };

  Function& FunctionOf(const Signature& signature);

  TraceBuilder& builder_;
  Identifier pid_;
  ProcessId process_;
  DrawBuilder draws_;
  gl::Tracker gl_{draws_};
  Direct3d direct3d_{draws_};
  absl::node_hash_map<std::string, Function> by_name_;
  std::vector<Function*> by_signature_;
  std::vector<const Function*> in_order_;
  uint64_t thread_number_ = 0;
  Caller caller_;
};

}  // namespace assay::apitrace
