#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/input.h"

namespace assay::apitrace {

// Gives the stream of calls in pieces, from whichever compression apitrace put around it.
class Container {
 public:
  virtual ~Container() = default;

  // Empty at the end. Valid until the next call.
  virtual std::string_view Next() = 0;
  // Empty if there is none, or only what Input undoes.
  virtual std::string_view name() const = 0;
  const std::optional<StreamFault>& fault() const { return fault_; }

 protected:
  std::string_view Fail(StreamFault fault) {
    fault_ = std::move(fault);
    return {};
  }

 private:
  std::optional<StreamFault> fault_;
};

bool StartsWithSnappyBlock(std::string_view head);
// The first bytes that come out if `head` is taken for Brotli, which has no signature.
std::string PeekThroughBrotli(std::string_view head);

std::unique_ptr<Container> OpenSnappy(Input& input);
std::unique_ptr<Container> OpenBrotli(Input& input, size_t chunk_bytes);
std::unique_ptr<Container> OpenPlain(Input& input, size_t chunk_bytes);

}  // namespace assay::apitrace
