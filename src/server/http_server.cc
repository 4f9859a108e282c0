#include "server/http_server.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <httplib.h>
#include <sys/random.h>

#include <system_error>
#include <thread>

#include "assay/error.h"
#include "server/page.h"

namespace assay::server {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr size_t kLargestBody = size_t{1} << 20;
constexpr size_t kConnections = 32;  // Each that is kept alive holds a thread, and a browser keeps six.
constexpr size_t kTokenBytes = 16;

std::string NewToken() {
  std::string bytes(kTokenBytes, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0) throw Error("cannot make a random token");
  return absl::BytesToHexString(bytes);
}

// Takes as long wherever they differ.
bool IsSameSecret(std::string_view a, std::string_view b) {
  int difference = a.size() == b.size() ? 0 : 1;
  for (size_t index = 0; index < std::min(a.size(), b.size()); ++index) difference |= a[index] ^ b[index];
  return difference == 0;
}

// At any port, so that it can be forwarded. Another name is a site that has pointed itself at this machine.
bool IsLocalHost(std::string_view host) {
  host = host.substr(0, host.find_last_not_of("0123456789") + 1);
  if (host.ends_with(':')) host.remove_suffix(1);
  return host == kLoopback || host == "localhost" || host == "[::1]";
}

void Send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  response.set_header("Content-Type", reply.type);
  response.body = std::move(reply.body);
}

}  // namespace

struct HttpServer::State {
  std::optional<Reply> Screen(const httplib::Request& request) const {
    const std::string host = request.get_header_value("Host");
    if (!IsLocalHost(host)) return Refusal(403, "the Host is not this machine");
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
      return Refusal(403, "the Origin is another site");
    if (request.method != "GET" && request.method != "HEAD" && request.method != "POST")
      return Refusal(405, "only GET and POST are served");
    if (request.path == "/viewer.js") return Reply{std::string(kPageScript), 200, "text/javascript; charset=utf-8"};
    if (request.path == "/viewer.css") return Reply{std::string(kPageStyle), 200, "text/css; charset=utf-8"};
    if (!IsSameSecret(request.get_param_value("token"), token))
      return Refusal(403, "the token is missing or wrong: use the whole address that assay view printed");
    if (request.path == "/") return Reply{std::string(kPageHtml), 200, "text/html; charset=utf-8"};
    // The library bounds only a body that states its size.
    if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding"))
      return Refusal(411, "a body must be plain, and have a Content-Length");
    return std::nullopt;
  }

  void Answer(const httplib::Request& request, httplib::Response& response) const {
    Send(routes.Answer({request.path, request.params, request.method == "POST", request.body}), response);
  }

  // A POST is answered once its body has been read.
  httplib::Server::HandlerResponse Route(httplib::Request& request, httplib::Response& response) const {
    // Compressing costs far more than sending over loopback, and no reply is worth resuming.
    request.headers.erase("Accept-Encoding");
    request.ranges.clear();
    if (std::optional<Reply> reply = Screen(request)) {
      Send(std::move(*reply), response);
    } else if (request.method == "POST") {
      request.headers.erase("Content-Type");  // Or SQL would be parsed as a form.
      return httplib::Server::HandlerResponse::Unhandled;
    } else {
      Answer(request, response);
    }
    return httplib::Server::HandlerResponse::Handled;
  }

  Routes& routes;
  std::string token = NewToken();
  int port = 0;
  httplib::Server server;
  std::thread listener;
};

HttpServer::HttpServer(Routes& routes, uint32_t port) : state_(new State{routes}) {
  if (port > UINT16_MAX) throw Error(fmt::format("--port takes a number up to {}", UINT16_MAX));
  httplib::Server& server = state_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kConnections); };
  // The library's default would let a second server share the port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true).set_keep_alive_max_count(SIZE_MAX).set_payload_max_length(kLargestBody);
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"Content-Security-Policy",
                               "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                               "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"Referrer-Policy", "same-origin"},
                              {"X-Content-Type-Options", "nosniff"}});
  server.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
    return state_->Route(const_cast<httplib::Request&>(request), response);
  });
  for (const char* const path : {"/api/query", "/api/cancel"})
    server.Post(path,
                [this](const httplib::Request& request, httplib::Response& reply) { state_->Answer(request, reply); });

  const auto wanted = static_cast<int>(port);
  state_->port = port == 0 ? server.bind_to_any_port(kLoopback) : server.bind_to_port(kLoopback, wanted) ? wanted : -1;
  if (state_->port < 0)
    throw Error(fmt::format("cannot listen on {}:{}: {}", kLoopback, port, std::generic_category().message(errno)));
  state_->listener = std::thread([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::yield();  // Until then it could not be stopped.
}

HttpServer::~HttpServer() {
  state_->server.stop();
  state_->listener.join();
}

std::string HttpServer::address() const {
  return fmt::format("http://{}:{}/?token={}", kLoopback, state_->port, state_->token);
}

}  // namespace assay::server
