#pragma once

#include <fmt/core.h>
#include <httplib.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "fluister/error.h"
#include "fluister/output.h"

namespace fluister::server {

using httplib::Request;
using httplib::Response;
using Json = nlohmann::ordered_json;

inline constexpr int kClientLeft = 499;  // The status that nginx logs when a client disconnects.

// An exception that ends a request with an HTTP error status.
struct Refusal : std::runtime_error {
  Refusal(int http_status, const char* name, const std::string& message, const char* field = nullptr)
      : std::runtime_error(message), status(http_status), code(name), parameter(field) {}

  int status;
  const char* code;
  const char* parameter;
};

// Converts the exception that is being handled to a Refusal. Call it only in a catch block.
Refusal current_refusal();

// Calls `read`, and turns an invalid_argument Error into a Refusal that names `field`.
template <typename Read>
auto reading_field(const char* field, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_argument) throw;
    throw Refusal(400, "invalid_value", fmt::format("{}: {}", field, error.what()), field);
  }
}

// An error in the format of OpenAI's API.
Json error_json(const Refusal& refusal);
// The same error as an event of a stream, with "type": "error".
Json error_event(const Refusal& refusal);

// The transcript as OutputFormat::json writes it.
Json as_json_file(const Transcript& transcript);
// If any audio was lost, adds the fields `status` and `doubts` of fluister's JSON format. Otherwise `reply` is returned
// unchanged, so that it matches the API that it imitates.
Json with_lost_audio(Json reply, const std::vector<TimeRange>& lost_spans);
// The English name of a language, in lower case.
std::string_view full_name(std::string_view language);

std::string dump(const Json& json);
void reply_json(Response& response, const Json& json);

// The type is never HTML, so that a browser shows no transcript as a page of this site.
void reply_transcript(Response& response, const std::string& contents, OutputFormat format);

// Replies with server-sent events. `produce` runs after the headers have been sent, so an exception from it becomes a
// final error event.
using Emit = std::function<void(const Json&)>;
void reply_events(Response& response, std::function<void(const Emit&)> produce);

}  // namespace fluister::server
