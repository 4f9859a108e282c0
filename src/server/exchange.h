#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/listener.h"

namespace assay::server {

// Its accessors throw Error, which becomes status 400, for a parameter that is malformed.
struct Request : HttpRequest {
  bool Has(const std::string& name) const { return parameters.contains(name); }
  // Empty if it is missing.
  std::string Text(const std::string& name) const;
  std::vector<std::string> Texts(const std::string& name) const;
  // Without a default, it is required.
  int64_t Integer(const std::string& name, std::optional<int64_t> fallback = {}, int64_t least = INT64_MIN,
                  int64_t most = INT64_MAX) const;
};

Reply Refusal(int status, std::string_view message);

// Throws Error unless all of `text` is a number in that range.
int64_t ParseWithin(std::string_view text, std::string_view name, int64_t least, int64_t most);

}  // namespace assay::server
