#include <gtest/gtest.h>

#include "hub/system_network.h"

namespace fluister::hub {
namespace {

std::string address_for_https(std::string_view servers) {
  return parse_proxy_lists("https", servers, "").value_or(Proxy{"none"}).address;
}

TEST(ProxyLists, GiveTheServerOfTheScheme) {
  EXPECT_EQ(address_for_https("gate:8080"), "gate:8080");
  EXPECT_EQ(address_for_https("first:1; second:2"), "first:1");
  EXPECT_EQ(address_for_https("http=plain:80;https=safe:443 socks=other:1080"), "safe:443");
  EXPECT_EQ(address_for_https("http=plain:80;socks=other:1080"), "socks4://other:1080");
  EXPECT_EQ(address_for_https("http=plain:80"), "none");
  EXPECT_EQ(address_for_https(""), "none");
}

TEST(ProxyLists, KeepTheExceptionsThatLibcurlKnows) {
  EXPECT_EQ(parse_proxy_lists("https", "gate:1", "*.example.org;<local>; mirror;10.*").value().exceptions,
            "localhost,127.0.0.1,::1,example.org,mirror");
  EXPECT_FALSE(parse_proxy_lists("https", "gate:1", "mirror;*"));
}

}  // namespace
}  // namespace fluister::hub
