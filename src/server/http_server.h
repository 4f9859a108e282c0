#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/routes.h"

namespace assay::server {

// Serves the page and the routes on 127.0.0.1, in threads of its own, to whoever has its address.
class HttpServer {
 public:
  // Port 0 is any that is free. Throws Error if it cannot be had.
  HttpServer(Routes& routes, uint32_t port);
  ~HttpServer();

  // With the token.
  std::string address() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::server
