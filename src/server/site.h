#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/routes.h"

namespace assay::server {

// Serves the page and the routes on 127.0.0.1, to whoever has its address.
class Site {
 public:
  // Port 0 is any that is free. Throws Error if it cannot be had.
  Site(Routes& routes, uint32_t port);

  // With the token.
  std::string address() const;

 private:
  std::optional<Reply> Screen(const HttpRequest& request) const;

  std::string token_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace assay::server
