#pragma once

#include <stdexcept>
#include <string>

namespace fluister::server {

inline constexpr int kClientLeft = 499;  // The status that nginx logs when a client disconnects.

// An exception that ends a request with an HTTP error status.
struct Refusal : std::runtime_error {
  Refusal(int http_status, const char* name, const std::string& message, const char* field = nullptr)
      : std::runtime_error(message), status(http_status), code(name), parameter(field) {}

  int status;
  const char* code;
  const char* parameter;
};

inline Refusal client_left() { return {kClientLeft, "cancelled", "The client left."}; }

// Converts the exception that is being handled to a Refusal. Call it only in a catch block.
Refusal current_refusal();

}  // namespace fluister::server
