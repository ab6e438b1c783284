#pragma once

#include <fmt/core.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "fluister/error.h"
#include "fluister/output.h"
#include "server/network/exchange.h"

namespace fluister::server {

using Json = nlohmann::ordered_json;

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
// The field `languages` of OpenAI's replies. It lists each known language once.
Json language_list(const std::vector<std::string>& codes);

// Returns 128 random bits as hexadecimal digits.
std::string random_id();

// Parses a client's message, which must be an object. Throws a Refusal if it is not, or if it has far more values than
// any message needs.
Json parse_message(std::string_view text);
// The Refusal for a message that lacks a value, or has one of the wrong type.
Refusal invalid_message(const Json::exception& error);
// The value of `key`, or `otherwise` if it is missing or null.
template <typename Value>
Value value_of(const Json& object, const char* key, const Value& otherwise) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<Value>() : otherwise;
}

std::string dump(const Json& json);
void reply_json(Response& response, const Json& json);

// The type is never HTML, so that a browser shows no transcript as a page of this site.
void reply_transcript(Response& response, const std::string& contents, OutputFormat format);

// Replies with server-sent events. `produce` runs after the headers have been sent, so an exception from it becomes a
// final error event. If `names_events` is set, each event also has its type in an `event:` line.
using Emit = std::function<void(const Json&)>;
void reply_events(Response& response, std::function<void(const Emit&)> produce, bool names_events = false);

// The type for a file with this extension. Only with `may_run` can it be one that a browser runs, such as HTML.
const char* media_type(const std::filesystem::path& path, bool may_run);

// None if `text` is not valid base64.
std::optional<std::string> decode_base64(const std::string& text);

}  // namespace fluister::server
