#include "device_line.h"
#include "fluister/languages.h"
#include "fluister/output.h"
#include "page_files.h"
#include "server/routes.h"
#include "server/speaker_fields.h"
#include "server/transcript_reader.h"

namespace fluister::server {
namespace {

Route file_route(std::string_view name, embedded::Bytes bytes) {
  const char* type = media_type(name, /*may_run=*/true);
  const auto send = [type, bytes](Service& /*service*/, const Request& /*request*/, Response& response) {
    response.add_header(
        "Content-Security-Policy",
        "default-src 'self'; media-src 'self' blob:; img-src data:; base-uri 'none'; frame-ancestors 'none'");
    response.set_content({bytes.begin(), bytes.end()}, fmt::format("{}; charset=utf-8", type));
  };
  return {.path = name == "index.html" ? "/" : fmt::format("/page/{}", name), .handler = send, .needs_key = false};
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
  if (const auto hotwords = form.find("hotwords")) options.hotwords = *hotwords;
  options.word_timestamps = true;
  if (form.find("diarize") == "true") read_speaker_fields(*job, options);
  job->prepare(options);
  reply_events(response, [job, options](const Emit& emit) { stream_segments(*job, options, emit); });
}

void answer_format(const std::shared_ptr<Job>& job, Response& response) {
  const OutputFormat format = parse_output_format(job->form.find("format").value_or("txt"));
  Transcript transcript = read_transcript(job->form.file());
  transcript.recording = job->form.find("title").value_or("");
  reply_transcript(
      response, format_transcript(transcript, format, {.paragraphs = job->form.find("paragraphs") == "true"}), format);
}

}  // namespace

void add_page_routes(Routes& routes) {
  for (const auto& [name, bytes] : embedded::kPageFiles) routes.push_back(file_route(name, bytes()));
  routes.insert(
      routes.end(),
      {{"/api/status", answer_status}, {"/api/transcribe", answer_transcribe}, {"/api/format", answer_format}});
}

}  // namespace fluister::server
