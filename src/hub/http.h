#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "fluister/hub.h"

namespace fluister::hub {

struct Request {
  std::string path;  // Relative to the endpoint, and starting with a slash.
  std::uint64_t first_byte = 0;
  // Receives the body of a successful response in pieces. If the server ignores `first_byte`, `offset` starts at 0.
  std::function<void(std::uint64_t offset, std::string_view bytes)> on_data;
};

// Why a response is missing or truncated.
enum class Fault {
  none,
  unreachable,  // No connection was made: the host is unknown, or it or a proxy refused.
  interrupted,  // The connection timed out or broke.
  permanent,    // Such as a bad certificate or a malformed address.
};

struct Response {
  long status = 0;
  Fault fault = Fault::none;
  std::string failure;  // A description of the fault. Empty if the response is complete.

  // The headers Link, Retry-After and RateLimit. Each is empty if it is absent.
  std::string link;
  std::string retry_after;
  std::string rate_limit;

  bool succeeded() const { return failure.empty() && (status == 200 || status == 206); }
};

// Sends GET requests to the endpoint. It reuses connections and follows redirects.
class HttpClient {
 public:
  // `options` must outlive the client.
  explicit HttpClient(const HubOptions& options);

  // Throws only on cancellation, or what `on_data` throws.
  Response get(const Request& request);

  // Sends all later requests without the token.
  void drop_token();

 private:
  const HubOptions& options_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace fluister::hub
