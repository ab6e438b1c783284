#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "fluister/hub.h"

namespace fluister::hub {

struct Request {
  std::string path;  // Under the endpoint, starting with a slash.
  std::uint64_t first_byte = 0;
  // Gets a successful answer's body in pieces. A server may ignore `first_byte`, and then `offset` starts at 0.
  std::function<void(std::uint64_t offset, std::string_view bytes)> on_data;
};

// Why an answer is missing or cut short.
enum class Fault {
  none,
  unreachable,  // No connection was made: the host is unknown, or it or a proxy refused.
  interrupted,  // The connection timed out or broke.
  permanent,    // Such as a bad certificate or a malformed address.
};

struct Response {
  long status = 0;
  Fault fault = Fault::none;
  std::string failure;  // The fault in words. Empty if the answer is whole.

  // The headers Link, Retry-After and RateLimit. Each is empty if it is absent.
  std::string link;
  std::string retry_after;
  std::string rate_limit;

  bool succeeded() const { return failure.empty() && (status == 200 || status == 206); }
};

// GET requests to the endpoint, over connections that are kept open. Follows redirects.
class HttpClient {
 public:
  // `options` must outlive the client.
  explicit HttpClient(const HubOptions& options);

  // Throws only on cancellation, or what `on_data` throws.
  Response get(const Request& request);

  // Later requests are anonymous.
  void drop_token();

 private:
  const HubOptions& options_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace fluister::hub
