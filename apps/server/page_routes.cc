#include <cstdint>
#include <fstream>
#include <span>

#include "device_line.h"
#include "fluister/languages.h"
#include "fluister/output.h"
#include "server/routes.h"

namespace fluister::embedded {
using Bytes = std::span<const std::uint8_t>;
Bytes page_index_html();
Bytes page_style_css();
Bytes page_main_js();
Bytes page_api_js();
Bytes page_card_js();
Bytes page_transcript_js();
Bytes page_recorder_js();
Bytes page_capture_js();
}  // namespace fluister::embedded

namespace fluister::server {
namespace {

constexpr std::uintmax_t kLargestTranscript = 32'000'000;

Route file_route(const char* path, const char* type, embedded::Bytes bytes) {
  const auto send = [type, bytes](Service& /*service*/, const Request& /*request*/, Response& response) {
    response.set_header("Content-Security-Policy",
                        "default-src 'self'; media-src blob:; img-src data:; base-uri 'none'; frame-ancestors 'none'");
    response.set_content({bytes.begin(), bytes.end()}, fmt::format("{}; charset=utf-8", type));
  };
  return {.path = path, .handler = send, .needs_key = false};
}

void answer_status(Service& service, const Request& /*request*/, Response& response) {
  const Settings& settings = service.settings;
  Json json = {{"models", service.models.names()},
               {"language", settings.options.language.empty() ? "auto" : find_language_code(settings.options.language)},
               {"max_upload", settings.max_upload}};
  for (const DeviceInfo& device : service.models.default_model()->model.devices())
    json["devices"].push_back(cli::describe(device));
  for (int language = 0; language < kLanguageCount; ++language)
    json["languages"][std::string(language_code(language))] = language_name(language);
  reply_json(response, json);
}

void stream_segments(Job& job, TranscribeOptions options, const Emit& emit) {
  const auto send = [&](const Json& event) {
    for (const std::string& message : job.take_warnings()) emit({{"type", "warning"}, {"message", message}});
    emit(event);
  };
  const std::optional<double> seconds = job.expected_seconds();
  send({{"type", "start"},
        {"duration", seconds ? Json(*seconds) : Json()},
        {"device", job.model().encode_device().name}});
  options.on_progress = [&](double done) { send({{"type", "progress"}, {"seconds", done}}); };
  options.on_segment = [&](const Segment& segment) {
    const Json file = as_json_file({.segments = {segment}, .language = segment.language});
    send({{"type", "segment"}, {"segment", file.at("segments").front()}});
  };
  Transcript transcript = job.transcribe(options);
  transcript.segments.clear();
  Json summary = as_json_file(transcript);
  summary.erase("segments");
  summary["type"] = "done";
  send(summary);
}

void answer_transcribe(const std::shared_ptr<Job>& job, Response& response) {
  const Form& form = job->form;
  TranscribeOptions options = options_with(job->service.settings, form.find("language"), form.find("prompt"));
  if (const auto task = form.find("task")) options.task = parse_task(*task);
  options.word_timestamps = true;
  job->prepare(options);
  reply_events(response, [job, options](const Emit& emit) { stream_segments(*job, options, emit); });
}

double time_of(const Json& json, const char* key) {
  const double seconds = json.at(key);
  if (seconds < 0 || seconds > 1e7)
    throw Refusal(400, "invalid_transcript", fmt::format("{} is no time in a recording.", seconds), "file");
  return seconds;
}

Segment segment_of(const Json& json) {
  Segment segment = {.seek = json.value("seek", 0),
                     .start = time_of(json, "start"),
                     .end = time_of(json, "end"),
                     .text = json.at("text"),
                     .tokens = json.value("tokens", std::vector<Token>()),
                     .temperature = json.value("temperature", 0.0),
                     .average_log_probability = json.value("avg_logprob", 0.0),
                     .compression_ratio = json.value("compression_ratio", 0.0),
                     .no_speech_probability = json.value("no_speech_prob", 0.0),
                     .language = json.value("language", "")};
  if (!json.contains("words")) return segment;
  for (const Json& word : json.at("words"))
    segment.words.push_back(
        {word.at("word"), time_of(word, "start"), time_of(word, "end"), word.value("probability", 1.0)});
  return segment;
}

Doubt doubt_of(const Json& json) {
  Doubt doubt = {.start = time_of(json, "start"), .end = time_of(json, "end"), .left_out = json.value("left_out", "")};
  for (const Doubt::Reason reason :
       {Doubt::Reason::no_speech, Doubt::Reason::repetition, Doubt::Reason::low_probability}) {
    if (json.at("reason") == reason_name(reason)) doubt.reason = reason;
  }
  return doubt;
}

Transcript transcript_of(const std::filesystem::path& path) try {
  if (std::filesystem::file_size(path) > kLargestTranscript)
    throw Refusal(413, "file_too_large", fmt::format("A transcript may have {} bytes.", kLargestTranscript), "file");
  // Copying a value recurses.
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    return depth < 16
               ? true
               : throw Refusal(400, "invalid_transcript", "That is no transcript: it is nested too deep.", "file");
  };
  Json json = Json::parse(std::ifstream(path, std::ios::binary), limit_depth);
  Transcript transcript = {.language = json.value("language", ""),
                           .duration = json.value("duration", 0.0),
                           .skipped = json.value("skipped", 0.0),
                           .placement = {json.value("/placement/encode"_json_pointer, ""),
                                         json.value("/placement/decode"_json_pointer, "")}};
  for (const Json& segment : json.at("segments")) {
    transcript.segments.push_back(segment_of(segment));
    transcript.segments.back().id = static_cast<int>(transcript.segments.size()) - 1;
    transcript.text += transcript.segments.back().text;
  }
  for (const Json& doubt : json["doubts"]) transcript.doubts.push_back(doubt_of(doubt));
  return transcript;
} catch (const Json::exception& error) {
  throw Refusal(400, "invalid_transcript", fmt::format("That is no transcript in JSON: {}", error.what()), "file");
}

void answer_format(const std::shared_ptr<Job>& job, Response& response) {
  const OutputFormat format = parse_output_format(job->form.find("format").value_or("txt"));
  response.set_content(format_transcript(transcript_of(job->form.file()), format), "text/plain; charset=utf-8");
}

}  // namespace

void add_page_routes(Routes& routes) {
  routes.insert(routes.end(), {file_route("/", "text/html", embedded::page_index_html()),
                               file_route("/page/style.css", "text/css", embedded::page_style_css()),
                               file_route("/page/main.js", "text/javascript", embedded::page_main_js()),
                               file_route("/page/api.js", "text/javascript", embedded::page_api_js()),
                               file_route("/page/card.js", "text/javascript", embedded::page_card_js()),
                               file_route("/page/transcript.js", "text/javascript", embedded::page_transcript_js()),
                               file_route("/page/recorder.js", "text/javascript", embedded::page_recorder_js()),
                               file_route("/page/capture.js", "text/javascript", embedded::page_capture_js()),
                               {"/api/status", answer_status},
                               {"/api/transcribe", answer_transcribe},
                               {"/api/format", answer_format}});
}

}  // namespace fluister::server
