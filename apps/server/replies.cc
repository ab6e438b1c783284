#include "server/replies.h"

#include <utility>

#include "fluister/languages.h"
#include "fluister/output.h"

namespace fluister::server {

Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::invalid_argument:
        return {400, "invalid_value", error.what()};
      case ErrorKind::bad_audio:
        return {400, "invalid_audio", error.what(), "file"};
      case ErrorKind::bad_model:
        return {400, "invalid_model", error.what(), "model"};
      case ErrorKind::cancelled:
        return {kClientLeft, "cancelled", "The client left."};
      case ErrorKind::out_of_memory:
        return {503, "out_of_memory", error.what()};
      default:
        return {500, "server_error", error.what()};
    }
  } catch (const std::bad_alloc&) {
    return {503, "out_of_memory", "The server is out of memory."};
  } catch (const std::exception& error) {
    return {500, "server_error", error.what()};
  }
}

Json error_json(const Refusal& refusal) {
  const char* type = refusal.status == 429  ? "rate_limit_error"
                     : refusal.status < 500 ? "invalid_request_error"
                                            : "server_error";
  return {{"error",
           {{"message", refusal.what()},
            {"type", type},
            {"param", refusal.parameter != nullptr ? Json(refusal.parameter) : Json()},
            {"code", refusal.code}}}};
}

Json error_event(const Refusal& refusal) { return {{"type", "error"}, {"error", error_json(refusal).at("error")}}; }

Json as_json_file(const Transcript& transcript) {
  return Json::parse(format_transcript(transcript, OutputFormat::json));
}

Json with_lost_audio(Json reply, const std::vector<TimeRange>& lost_spans) {
  if (lost_spans.empty()) return reply;
  Transcript lost;
  for (const auto [start, end] : lost_spans) lost.doubts.push_back({start, end, Doubt::Reason::lost_audio});
  const Json file = as_json_file(lost);
  for (const char* key : {"status", "doubts"}) reply[key] = file.at(key);
  return reply;
}

std::string_view full_name(std::string_view language) {
  return language == kUnknownLanguage ? language : language_name(find_language(language));
}

// Replaces invalid UTF-8, which a file name may contain.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

void reply_json(Response& response, const Json& json) { response.set_content(dump(json), "application/json"); }

void reply_transcript(Response& response, const std::string& contents, OutputFormat format) {
  response.set_content(contents,
                       format == OutputFormat::docx ? "application/octet-stream" : "text/plain; charset=utf-8");
}

void reply_events(Response& response, std::function<void(const Emit&)> produce) {
  response.set_header("X-Accel-Buffering", "no");  // Otherwise nginx would buffer the events.
  const auto provide = [produce = std::move(produce)](std::size_t /*offset*/, httplib::DataSink& sink) {
    const auto send = [&](const Json& event) {
      const std::string line = fmt::format("data: {}\n\n", dump(event));
      return sink.write(line.data(), line.size());
    };
    try {
      produce([&](const Json& event) {
        if (!send(event)) throw Error(ErrorKind::cancelled, "The client left.");
      });
    } catch (...) {
      send(error_event(current_refusal()));
    }
    sink.done();
    return true;
  };
  response.set_chunked_content_provider("text/event-stream; charset=utf-8", provide);
}

}  // namespace fluister::server
