#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

// cpp-httplib brings OpenSSL, which would add a third to the start of every command. So it is in a library of its own,
// which only `assay view` loads.
namespace assay::server {

struct HttpRequest {
  std::string method;
  std::string path;
  std::multimap<std::string, std::string> parameters;
  std::string host;
  std::optional<std::string> origin;
  std::string body;
};

struct Reply {
  std::string body;
  int status = 200;
  std::string type = "application/json";
};

struct HttpHandlers {
  std::function<std::optional<Reply>(const HttpRequest&)> screen;  // Before any body is read. A reply ends it.
  std::function<Reply(const HttpRequest&)> answer;
  std::map<std::string, std::string> headers;  // Of every reply.
};

// Serves in threads of its own, for as long as it lives.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual int port() const = 0;
};

// On 127.0.0.1. Port 0 is any that is free. Null, with errno set, if it cannot be had.
extern "C" Listener* AssayListen(int port, const HttpHandlers* handlers);

}  // namespace assay::server
