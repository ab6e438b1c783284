#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// The system's settings that libcurl does not read by itself.
namespace fluister::hub {

// Both fields are in the format of libcurl's options.
struct Proxy {
  std::string address;
  std::string exceptions;

  bool operator==(const Proxy&) const = default;
};

// Returns the system's proxy for `url`. Returns nothing if `url` needs no proxy, or if an environment variable names
// one, because libcurl reads those variables itself.
std::optional<Proxy> system_proxy(const std::string& url);

// Parses Windows's proxy lists, such as "http=a:80;https=b:8080" and "*.example.org;<local>".
std::optional<Proxy> parse_proxy_lists(std::string_view scheme, std::string_view servers, std::string_view exceptions);

// Returns the system's CA bundle, or an empty path. A libcurl built for all distributions does not know where it is.
std::filesystem::path system_certificate_file();

}  // namespace fluister::hub
