#include "server/site.h"

#include <absl/strings/escaping.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <system_error>

#include "assay/error.h"
#include "server/page.h"

namespace assay::server {
namespace {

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
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

}  // namespace

Site::Site(Routes& routes, uint32_t port) : token_(NewToken()) {
  if (port > UINT16_MAX) throw Error(fmt::format("--port takes a number up to {}", UINT16_MAX));
  void* const library = dlopen("libassay-http.so", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    const char* const reason = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
    throw Error(fmt::format("the viewer needs a library that is installed with it: {}", reason));
  }
  const HttpHandlers handlers = {
      .screen = [this](const HttpRequest& request) { return Screen(request); },
      .answer = [&routes](const HttpRequest& request) { return routes.Answer({request}); },
      .headers = {{"Cache-Control", "no-store"},
                  {"Content-Security-Policy",
                   "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
                   "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                  {"Cross-Origin-Resource-Policy", "same-origin"},
                  {"Referrer-Policy", "same-origin"},
                  {"X-Content-Type-Options", "nosniff"}}};
  const auto listen = reinterpret_cast<decltype(&AssayListen)>(dlsym(library, "AssayListen"));
  listener_.reset(listen(static_cast<int>(port), &handlers));
  if (!listener_)
    throw Error(fmt::format("cannot listen on 127.0.0.1:{}: {}", port, std::generic_category().message(errno)));
}

std::string Site::address() const { return fmt::format("http://127.0.0.1:{}/?token={}", listener_->port(), token_); }

std::optional<Reply> Site::Screen(const HttpRequest& request) const {
  if (!IsLocalHost(request.host)) return Refusal(403, "the Host is not this machine");
  if (request.origin && request.origin != "http://" + request.host) return Refusal(403, "the Origin is another site");
  if (request.method != "GET" && request.method != "HEAD" && request.method != "POST")
    return Refusal(405, "only GET and POST are served");
  if (request.path == "/viewer.js") return Reply{std::string(kPageScript), 200, "text/javascript; charset=utf-8"};
  if (request.path == "/viewer.css") return Reply{std::string(kPageStyle), 200, "text/css; charset=utf-8"};
  if (!IsSameSecret(Request{request}.Text("token"), token_))
    return Refusal(403, "the token is missing or wrong: use the whole address that assay view printed");
  if (request.path == "/") return Reply{std::string(kPageHtml), 200, "text/html; charset=utf-8"};
  return std::nullopt;
}

}  // namespace assay::server
