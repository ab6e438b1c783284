#include <algorithm>
#include <iterator>
#include <sstream>
#include <vector>

#include "hub/system_network.h"

namespace fluister::hub {
namespace {

std::vector<std::string> list_entries(std::string_view list) {
  std::string words(list);
  std::replace(words.begin(), words.end(), ';', ' ');
  std::istringstream stream(words);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string server_for(std::string_view scheme, std::string_view servers) {
  std::string for_any;
  std::string socks;
  for (const std::string& entry : list_entries(servers)) {
    const std::size_t mark = entry.find('=');
    if (mark == std::string::npos && for_any.empty()) for_any = entry;
    if (mark == std::string::npos) continue;
    if (entry.substr(0, mark) == scheme) return entry.substr(mark + 1);
    if (entry.starts_with("socks=")) socks = "socks4://" + entry.substr(mark + 1);
  }
  return for_any.empty() ? socks : for_any;
}

}  // namespace

std::optional<Proxy> parse_proxy_lists(std::string_view scheme, std::string_view servers, std::string_view exceptions) {
  // Windows never sends these to a proxy.
  Proxy proxy = {server_for(scheme, servers), "localhost,127.0.0.1,::1"};
  if (proxy.address.empty()) return std::nullopt;
  for (std::string entry : list_entries(exceptions)) {
    if (entry == "*") return std::nullopt;
    // For libcurl, a host name also matches its subdomains. libcurl supports no other patterns.
    if (entry.starts_with("*.")) entry.erase(0, 2);
    if (entry.find_first_of("*<") == std::string::npos) proxy.exceptions += "," + entry;
  }
  return proxy;
}

}  // namespace fluister::hub
