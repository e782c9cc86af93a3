#include "apps/web/gate.h"

#include <fmt/format.h>

#include <random>

#include "engine/value/platform.h"

namespace sheaf::web {
namespace {

std::string new_secret() {
  std::random_device source("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

// Its time does not show how much of a guess is right.
bool is_secret(std::string_view guess, std::string_view secret) {
  if (secret.empty() || guess.size() != secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= guess[i] ^ secret[i];
  return difference == 0;
}

}  // namespace

Gate::Gate(uint16_t port) : port_(port), query_("token=" + new_secret()) {}

std::string Gate::page_url() const { return fmt::format("http://127.0.0.1:{}/?{}", port_, query_); }

std::string Gate::launch_url() {
  ticket_ = "ticket=" + new_secret();
  return fmt::format("http://127.0.0.1:{}/?{}", port_, ticket_);
}

std::optional<Response> Gate::screen(const Request& request) {
  // Any port will do, as a tunnel may lead here from another.
  const std::string_view name = std::string_view(request.host).substr(0, request.host.find(':'));
  const bool has_plain_port = request.host.find_first_not_of("0123456789", name.size() + 1) == std::string::npos;
  if ((name != "127.0.0.1" && name != "localhost") || !has_plain_port)
    return Response{403, "sheaf answers only as 127.0.0.1 or localhost.\n"};
  if (request.origin && *request.origin != "http://" + request.host)
    return Response{403, "sheaf answers only its own page.\n"};
  if (is_secret(request.query, query_)) return std::nullopt;
  if (is_secret(request.query, ticket_) && is_own_connection(request.peer_port, port_)) {
    ticket_.clear();
    return Response{.status = 303, .location = "/?" + query_};
  }
  return Response{403, "Open the whole address that `sheaf open` has printed in its terminal.\n"};
}

std::vector<std::pair<std::string, std::string>> Gate::headers() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
           "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
          {"Cross-Origin-Opener-Policy", "same-origin"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"Referrer-Policy", "no-referrer"},
          {"X-Content-Type-Options", "nosniff"},
          {"Cache-Control", "no-store"}};
}

}  // namespace sheaf::web
