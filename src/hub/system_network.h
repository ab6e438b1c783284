#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// The system's settings that libcurl does not read by itself.
namespace fluister::hub {

// As libcurl takes them.
struct Proxy {
  std::string address;
  std::string exceptions;

  bool operator==(const Proxy&) const = default;
};

// None if a variable names one, which libcurl reads, or if `url` needs none.
std::optional<Proxy> system_proxy(const std::string& url);

// From Windows's lists, such as "http=a:80;https=b:8080" and "*.example.org;<local>".
std::optional<Proxy> parse_proxy_lists(std::string_view scheme, std::string_view servers, std::string_view exceptions);

// For a libcurl that was built for no one distribution. Empty if there is none.
std::filesystem::path system_certificate_file();

}  // namespace fluister::hub
