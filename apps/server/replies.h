#pragma once

#include <fmt/core.h>
#include <httplib.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "fluister/error.h"
#include "fluister/transcript.h"

namespace fluister::server {

using httplib::Request;
using httplib::Response;
using Json = nlohmann::ordered_json;

inline constexpr int kClientLeft = 499;  // As nginx logs it.

// Ends a request with this status.
struct Refusal : std::runtime_error {
  Refusal(int http_status, const char* name, const std::string& message, const char* field = nullptr)
      : std::runtime_error(message), status(http_status), code(name), parameter(field) {}

  int status;
  const char* code;
  const char* parameter;
};

// Call it in a catch block.
Refusal current_refusal();

// Calls `read`, and blames a bad value on `field`.
template <typename Read>
auto reading_field(const char* field, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_argument) throw;
    throw Refusal(400, "invalid_value", fmt::format("{}: {}", field, error.what()), field);
  }
}

// In OpenAI's shape.
Json error_json(const Refusal& refusal);
// Likewise, with a type.
Json error_event(const Refusal& refusal);

// As the format json has it.
Json as_json_file(const Transcript& transcript);
// If any spans were lost, adds the `status` and the `doubts` that our JSON has for them. A reply in another program's
// shape is otherwise left as it is.
Json with_lost_audio(Json reply, const std::vector<TimeRange>& lost_spans);
// In English and in lower case.
std::string_view full_name(std::string_view language);

std::string dump(const Json& json);
void reply_json(Response& response, const Json& json);

// Server-sent events. `produce` runs once the headers are sent; what it throws becomes a last event.
using Emit = std::function<void(const Json&)>;
void reply_events(Response& response, std::function<void(const Emit&)> produce);

}  // namespace fluister::server
