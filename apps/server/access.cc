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
  const auto allows = [&](const std::string& origin) {
    return origin == "*" || without_port(after_scheme(origin)) == name;
  };
  if (std::any_of(settings.allowed_origins.begin(), settings.allowed_origins.end(), allows)) return;
  throw Refusal(
      403, "host_not_allowed",
      fmt::format("This server only serves its own machine, but was addressed as {0}. Behind a proxy, start it with "
                  "--allow-origin https://{0} or with --api-key.",
                  host));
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
  const std::string host = cli::lower_case(request.get_header_value("Host"));
  check_host(settings, host);
  const std::string origin = request.get_header_value("Origin");
  if (!request.has_header("Origin") || (!host.empty() && after_scheme(origin) == host)) return;
  const auto allows = [&](const std::string& allowed) { return allowed == "*" || allowed == origin; };
  if (std::none_of(settings.allowed_origins.begin(), settings.allowed_origins.end(), allows)) {
    throw Refusal(403, "origin_not_allowed",
                  fmt::format("Pages of {0} may not use this server. Start it with --allow-origin {0}", origin));
  }
  if (response.has_header("Access-Control-Allow-Origin")) return;
  response.set_header("Access-Control-Allow-Origin", origin);
  response.set_header("Access-Control-Expose-Headers", "Retry-After, Fluister-Status, Fluister-Warning");
  response.set_header("Vary", "Origin");
  if (request.method == "OPTIONS")
    response.set_header("Access-Control-Allow-Headers", request.get_header_value("Access-Control-Request-Headers"));
}

void check_key(const Settings& settings, const Request& request) {
  if (settings.api_key.empty()) return;
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = request.get_header_value("Authorization");
  // A browser cannot set headers on a WebSocket, so the key may also be a query parameter there.
  const std::string given = cli::lower_case(header).starts_with(kScheme) ? header.substr(kScheme.size())
                            : request.has_header("Sec-WebSocket-Key")    ? request.get_param_value("api_key")
                                                                         : "";
  // cpp-httplib percent-decodes header values, so a key that contains % arrives decoded.
  if (is_same_secret(given, settings.api_key) ||
      is_same_secret(given, httplib::decode_path_component(settings.api_key)))
    return;
  throw Refusal(401, "invalid_api_key",
                given.empty() ? "This server needs its key, in the header 'Authorization: Bearer KEY'."
                              : "That is not this server's key.");
}

}  // namespace fluister::server
