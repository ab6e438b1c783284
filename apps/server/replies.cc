#include "server/replies.h"

#include <map>
#include <random>
#include <utility>

extern "C" {
#include <libavutil/base64.h>
}

#include "flag_values.h"
#include "fluister/languages.h"
#include "fluister/output.h"

namespace fluister::server {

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

Json language_list(const std::vector<std::string>& codes) {
  Json list = Json::array();
  for (const std::string& code : codes) {
    const Json entry = {{"code", code}};
    if (!code.empty() && code != kUnknownLanguage && std::find(list.begin(), list.end(), entry) == list.end())
      list.push_back(entry);
  }
  return list;
}

std::string random_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

Refusal invalid_message(const Json::exception& error) {
  constexpr std::size_t kMaxCauseBytes = 200;
  const std::string_view cause = error.what();
  return {400, "invalid_message",
          fmt::format("The message is not valid:{}.", cause.substr(cause.find(']') + 1, kMaxCauseBytes))};
}

Json parse_message(std::string_view text) try {
  constexpr int kMaxDepth = 16;
  constexpr int kMaxValues = 20'000;
  int values = 0;
  Json json = Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxDepth || ++values > kMaxValues)
      throw Refusal(400, "invalid_message", "The message has too many values.");
    return true;
  });
  if (!json.is_object()) throw Refusal(400, "invalid_message", "The message must be a JSON object.");
  return json;
} catch (const Json::exception& error) {
  throw invalid_message(error);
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

void reply_events(Response& response, std::function<void(const Emit&)> produce, bool names_events) {
  response.add_header("X-Accel-Buffering", "no");  // Otherwise nginx would buffer the events.
  response.type = "text/event-stream; charset=utf-8";
  response.stream = [produce = std::move(produce), names_events](const Response::Write& write) {
    const Emit emit = [&](const Json& event) {
      const std::string name = names_events ? fmt::format("event: {}\n", event.value("type", "")) : "";
      write(fmt::format("{}data: {}\n\n", name, dump(event)));
    };
    try {
      produce(emit);
    } catch (...) {
      emit(error_event(current_refusal()));
    }
  };
}

const char* media_type(const std::filesystem::path& path, bool may_run) {
  using Types = std::map<std::string, const char*>;
  static const Types passive = {
      {".mp3", "audio/mpeg"},  {".m4a", "audio/mp4"},        {".mp4", "video/mp4"},   {".mov", "video/quicktime"},
      {".wav", "audio/wav"},   {".ogg", "audio/ogg"},        {".opus", "audio/ogg"},  {".flac", "audio/flac"},
      {".webm", "video/webm"}, {".aac", "audio/aac"},        {".png", "image/png"},   {".jpg", "image/jpeg"},
      {".jpeg", "image/jpeg"}, {".gif", "image/gif"},        {".webp", "image/webp"}, {".ico", "image/x-icon"},
      {".woff", "font/woff"},  {".woff2", "font/woff2"},     {".txt", "text/plain"},  {".vtt", "text/vtt"},
      {".csv", "text/csv"},    {".json", "application/json"}};
  static const Types active = {{".html", "text/html"},      {".htm", "text/html"},       {".css", "text/css"},
                               {".js", "text/javascript"},  {".mjs", "text/javascript"}, {".svg", "image/svg+xml"},
                               {".xml", "application/xml"}, {".pdf", "application/pdf"}, {".wasm", "application/wasm"}};
  const std::string extension = cli::lower_case(path.extension().string());
  if (may_run && active.contains(extension)) return active.at(extension);
  return passive.contains(extension) ? passive.at(extension) : "application/octet-stream";
}

std::optional<std::string> decode_base64(const std::string& text) {
  std::string bytes(AV_BASE64_DECODE_SIZE(text.size()) + 1, '\0');
  const int size =
      av_base64_decode(reinterpret_cast<std::uint8_t*>(bytes.data()), text.c_str(), static_cast<int>(bytes.size()));
  if (size < 0) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

}  // namespace fluister::server
