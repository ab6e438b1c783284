#include "server/access.h"

#include <algorithm>

#include "flag_values.h"

namespace fluister::server {
namespace {

std::string_view after_scheme(std::string_view origin) {
  const std::size_t mark = origin.find("://");
  return mark == std::string_view::npos ? std::string_view() : origin.substr(mark + 3);
}

std::string_view without_port(std::string_view host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
}

bool is_address(std::string_view host) {
  return host.find(':') != std::string_view::npos || host.find_first_not_of("0123456789.") == std::string_view::npos;
}

// Guards against DNS rebinding: another site can point its own name at 127.0.0.1, and would then pass the origin check.
void check_host(const Settings& settings, const std::string& host) {
  const std::string_view name = without_port(host);
  if (!is_loopback(settings.host) || !settings.api_key.empty() || is_address(name) || is_loopback(name)) return;
  // These are the names under which a container reaches its host. No site can have a name that ends in .internal.
  if (name == "host.docker.internal" || name == "host.containers.internal") return;
  const auto allows = [&](const std::string& origin) {
    return origin == "*" || without_port(after_scheme(origin)) == name;
  };
  if (std::any_of(settings.allowed_origins.begin(), settings.allowed_origins.end(), allows)) return;
  throw Refusal(
      403, "host_not_allowed",
      fmt::format("This server only serves its own machine, but was addressed as {0}. If that name is yours, as "
                  "behind a proxy, start it with --allow-origin https://{0} or with --api-key.",
                  host));
}

// The key, from any place where a client can put it. Empty if the request has none.
std::string key_of(const Request& request) {
  const std::string header = request.header("Authorization");
  const std::size_t space = header.find(' ');
  const std::string scheme = cli::lower_case(header.substr(0, space));
  if (scheme == "bearer" && space != std::string::npos) return header.substr(space + 1);
  if (scheme == "basic") {
    const std::string name_and_password = decode_base64(header.substr(space + 1)).value_or("");
    return name_and_password.substr(name_and_password.find(':') + 1);
  }
  if (!request.is_websocket) return "";
  // A browser cannot set headers on a WebSocket. OpenAI's library puts the key in a subprotocol instead.
  constexpr std::string_view kPrefix = "openai-insecure-api-key.";
  const std::string protocols = request.header("Sec-WebSocket-Protocol");
  const std::size_t at = protocols.find(kPrefix);
  if (at == std::string::npos) return request.parameter("api_key").value_or("");
  return protocols.substr(at + kPrefix.size(), protocols.find(',', at) - at - kPrefix.size());
}

}  // namespace

bool is_same_secret(std::string_view given, std::string_view secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

Refusal missing_token() {
  return {403, "invalid_token", "The library needs its token. Open the address that 'fluister serve' printed."};
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host.ends_with(".localhost") || host == "::1" ||
         (host.starts_with("127.") && is_address(host));
}

void check_origin(const Settings& settings, const Request& request, Response& response) {
  const std::string host = cli::lower_case(request.header("Host"));
  check_host(settings, host);
  const std::string origin = request.header("Origin");
  if (!request.has_header("Origin") || (!host.empty() && after_scheme(origin) == host)) return;
  const auto allows = [&](const std::string& allowed) { return allowed == "*" || allowed == origin; };
  // No web page can have Obsidian's origin.
  const bool is_allowed = origin == "app://obsidian.md" || std::ranges::any_of(settings.allowed_origins, allows);
  // Another app may read why it is refused. A web page must not learn even that this server exists.
  const bool is_app = !origin.starts_with("http") && !after_scheme(origin).empty();
  if (is_allowed || is_app) {
    response.add_header("Access-Control-Allow-Origin", origin);
    response.add_header("Access-Control-Expose-Headers", "Retry-After, Fluister-Status, Fluister-Warning");
    response.add_header("Vary", "Origin");
    if (request.method == "OPTIONS")
      return response.add_header("Access-Control-Allow-Headers", request.header("Access-Control-Request-Headers"));
  }
  if (is_allowed) return;
  throw Refusal(403, "origin_not_allowed",
                fmt::format("Pages of {0} may not use this server. Start it with --allow-origin {0}", origin));
}

void check_key(const Settings& settings, const Request& request) {
  if (settings.api_key.empty()) return;
  const std::string given = key_of(request);
  if (is_same_secret(given, settings.api_key)) return;
  throw Refusal(401, "invalid_api_key",
                given.empty() ? "This server needs its key, in the header 'Authorization: Bearer KEY'."
                              : "That is not this server's key.");
}

}  // namespace fluister::server
