#include "server/http/listener.h"

#include <httplib.h>

#include <memory>
#include <thread>

namespace assay::server {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr size_t kLargestBody = size_t{1} << 20;
constexpr size_t kConnections = 32;  // Each that is kept alive holds a thread, and a browser keeps six.

HttpRequest Read(const httplib::Request& request) {
  const auto origin = request.has_header("Origin") ? std::optional(request.get_header_value("Origin")) : std::nullopt;
  return {request.method, request.path, request.params, request.get_header_value("Host"), origin, request.body};
}

void Send(Reply reply, httplib::Response& response) {
  response.status = reply.status;
  response.set_header("Content-Type", reply.type);
  response.body = std::move(reply.body);
}

class HttplibListener final : public Listener {
 public:
  HttplibListener(int port, HttpHandlers handlers) : handlers_(std::move(handlers)) {
    server_.new_task_queue = [] { return new httplib::ThreadPool(kConnections); };
    // The library's default would let a second server share the port.
    server_.set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server_.set_tcp_nodelay(true).set_keep_alive_max_count(SIZE_MAX).set_payload_max_length(kLargestBody);
    server_.set_default_headers({handlers_.headers.begin(), handlers_.headers.end()});
    server_.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      return Route(const_cast<httplib::Request&>(request), response);
    });
    server_.Post("/api/[a-z]{1,20}", [this](const httplib::Request& request, httplib::Response& response) {
      Send(handlers_.answer(Read(request)), response);
    });
    port_ = port == 0 ? server_.bind_to_any_port(kLoopback) : server_.bind_to_port(kLoopback, port) ? port : -1;
    if (port_ < 0) return;
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();  // Until then it could not be stopped.
  }
  ~HttplibListener() override { server_.stop(); }

  int port() const override { return port_; }

 private:
  httplib::Server::HandlerResponse Route(httplib::Request& request, httplib::Response& response) const {
    // Compressing costs far more than sending over loopback, no reply is worth resuming, and no body is a form.
    request.headers.erase("Accept-Encoding");
    request.headers.erase("Content-Type");
    request.ranges.clear();
    std::optional<Reply> reply = handlers_.screen(Read(request));
    // The library bounds only a body that states its size.
    if (!reply && (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding")))
      reply = {R"({"error":"a body must be plain, and have a Content-Length"})", 411};
    if (!reply && request.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
    Send(reply ? std::move(*reply) : handlers_.answer(Read(request)), response);
    return httplib::Server::HandlerResponse::Handled;
  }

  HttpHandlers handlers_;
  httplib::Server server_;
  int port_ = -1;
  std::jthread thread_;
};

}  // namespace

Listener* AssayListen(int port, const HttpHandlers* handlers) {
  auto listener = std::make_unique<HttplibListener>(port, *handlers);
  return listener->port() < 0 ? nullptr : listener.release();
}

}  // namespace assay::server
