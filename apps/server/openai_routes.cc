#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "flag_values.h"
#include "fluister/output.h"
#include "server/routes.h"
#include "server/speaker_fields.h"

namespace fluister::server {
namespace {

struct OpenAiRequest {
  TranscribeOptions options;
  std::string format;
  bool streams = false;
  bool wants_segments = true;
  bool wants_words = false;
  bool wants_probabilities = false;

  bool diarizes() const { return format == "diarized_json"; }
};

void expect_one_of(const char* field, const std::string& value, std::initializer_list<std::string_view> known) {
  if (std::find(known.begin(), known.end(), value) != known.end()) return;
  throw Refusal(400, "unsupported_value",
                fmt::format("{} is '{}', but must be one of: {}.", field, value, fmt::join(known, ", ")), field);
}

OpenAiRequest read_openai_request(Job& job, Task task) {
  const Form& form = job.form;
  const std::vector<std::string> languages = form.list("languages");
  if (languages.size() > 1)
    job.warn("The language is detected among all that Whisper knows, not only those of 'languages'.");
  const std::optional<std::string> language = languages.size() == 1 ? languages.front() : form.find("language");
  OpenAiRequest request = {options_with(job.service.settings, language, form.find("prompt")),
                           form.find("response_format").value_or("json")};
  expect_one_of("response_format", request.format, {"json", "text", "srt", "vtt", "verbose_json", "diarized_json"});
  TranscribeOptions& options = request.options;
  options.task = task;
  if (const auto keywords = form.list("keywords"); !keywords.empty())
    options.hotwords = fmt::format("{}", fmt::join(keywords, ", "));
  if (const auto text = form.find("temperature"))
    options.temperatures =
        reading_field("temperature", [&] { return rising_temperatures(cli::parse_number(*text), 0.2); });

  const std::vector<std::string> granularities = form.list("timestamp_granularities");
  request.wants_segments = granularities.empty();
  for (const std::string& granularity : granularities) {
    expect_one_of("timestamp_granularities", granularity, {"word", "segment"});
    (granularity == "word" ? request.wants_words : request.wants_segments) = true;
  }
  for (const std::string& extra : form.list("include")) {
    expect_one_of("include", extra, {"logprobs"});
    request.wants_probabilities = true;
  }
  const std::string stream = cli::lower_case(form.find("stream").value_or("false"));
  expect_one_of("stream", stream, {"true", "false", "1", "0"});
  // OpenAI also ignores `stream` with the formats that have no events.
  request.streams = (stream == "true" || stream == "1") &&
                    (request.format == "json" || request.format == "text" || request.diarizes());
  options.word_timestamps = request.wants_words || request.format == "srt" || request.format == "vtt";
  if (!request.diarizes()) return request;
  read_speaker_fields(job, options);
  const std::vector<std::string> known = form.list("known_speaker_names");
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    if (const std::string name(1, letter); std::ranges::count(known, name) == 0) options.speakers.names.push_back(name);
  }
  return request;
}

Json log_probabilities_of(std::span<const Segment> segments, const Model& model) {
  Json list = Json::array();
  for (const Segment& segment : segments) {
    for (std::size_t i = 0; i < segment.tokens.size(); ++i) {
      const std::string_view bytes = model.token_bytes(segment.tokens[i]);
      if (bytes.empty()) continue;
      list.push_back({{"token", segment.token_details[i].text},
                      {"bytes", std::vector<unsigned char>(bytes.begin(), bytes.end())},
                      {"logprob", std::log(std::max(segment.token_details[i].probability, 1e-30))}});
    }
  }
  return list;
}

// The text that `segment` appends to `so_far`. Spaces at the very start of the transcript are dropped.
std::string delta_of(const Segment& segment, const std::string& so_far) {
  return segment.text.substr(so_far.empty() ? std::min(segment.text.find_first_not_of(' '), segment.text.size()) : 0);
}

std::string whole_text(const Transcript& transcript) {
  std::string text;
  for (const Segment& segment : transcript.segments) text += delta_of(segment, text);
  return text;
}

Json languages_in(const Transcript& transcript) {
  std::vector<std::string> codes(transcript.segments.size());
  std::ranges::transform(transcript.segments, codes.begin(), &Segment::language);
  return language_list(codes);
}

Json diarized_segment(const Segment& segment) {
  return {{"type", "transcript.text.segment"},
          {"id", fmt::format("seg_{}", segment.id)},
          {"start", segment.start},
          {"end", segment.end},
          {"text", segment.text},
          {"speaker", segment.speaker}};
}

Json diarized_json(const Transcript& transcript) {
  Json json = {{"task", "transcribe"},
               {"duration", transcript.duration},
               {"text", whole_text(transcript)},
               {"segments", Json::array()}};
  for (const Segment& segment : transcript.segments) {
    if (!segment.text.empty()) json["segments"].push_back(diarized_segment(segment));
  }
  return json;
}

void stream_text(Job& job, OpenAiRequest request, const Emit& emit) {
  const auto send = [&](Json event, std::span<const Segment> segments) {
    if (request.wants_probabilities) event["logprobs"] = log_probabilities_of(segments, job.model());
    emit(event);
  };
  std::string text;
  request.options.on_segment = [&](const Segment& segment) {
    const std::string delta = delta_of(segment, text);
    // Segments come without speakers only just before an error.
    if (delta.empty() || (request.diarizes() && segment.speaker.empty())) return;
    send(request.diarizes() ? diarized_segment(segment) : Json{{"type", "transcript.text.delta"}, {"delta", delta}},
         {&segment, 1});
    text += delta;
  };
  const Transcript transcript = job.transcribe(request.options);
  // OpenAI sends no segments here, but Subtitle Edit takes its times from them.
  Json done = {{"type", "transcript.text.done"},
               {"text", text},
               {"languages", languages_in(transcript)},
               {"segments", Json::array()}};
  for (const Segment& segment : transcript.segments)
    done["segments"].push_back(
        {{"id", segment.id}, {"start", segment.start}, {"end", segment.end}, {"text", segment.text}});
  send(with_lost_audio(done, job.lost_spans()), transcript.segments);
}

Json verbose_json(const Transcript& transcript, const OpenAiRequest& request) {
  const bool translates = request.options.task == Task::translate;
  Json json = {{"task", translates ? "translate" : "transcribe"},
               {"language", full_name(translates ? "en" : transcript.language)},
               {"duration", transcript.duration},
               {"text", whole_text(transcript)}};
  if (request.wants_segments) {
    json["segments"] = as_json_file(transcript).at("segments");
    for (Json& segment : json["segments"]) segment.erase("words");
  }
  if (!request.wants_words) return json;
  json["words"] = Json::array();
  for (const Segment& segment : transcript.segments) {
    for (const TimedText& word : segment.words)
      json["words"].push_back({{"word", plain_line(word.text)}, {"start", word.start}, {"end", word.end}});
  }
  return json;
}

void answer_as_openai(const std::shared_ptr<Job>& job, Task task, Response& response) {
  const OpenAiRequest request = read_openai_request(*job, task);
  job->prepare(request.options);
  if (request.streams)
    return reply_events(
        response, [job, request](const Emit& emit) { stream_text(*job, request, emit); }, /*names_events=*/true);

  const Transcript transcript = job->transcribe(request.options);
  if (request.format == "text") return response.set_content(whole_text(transcript) + '\n', "text/plain; charset=utf-8");
  if (request.format == "srt" || request.format == "vtt") {
    return response.set_content(format_transcript(transcript, parse_output_format(request.format)),
                                request.format == "vtt" ? "text/vtt; charset=utf-8" : "text/plain; charset=utf-8");
  }
  Json json = request.format == "json" ? Json{{"text", whole_text(transcript)}}
              : request.diarizes()     ? diarized_json(transcript)
                                       : verbose_json(transcript, request);
  if (request.wants_probabilities) json["logprobs"] = log_probabilities_of(transcript.segments, job->model());
  if (task == Task::transcribe && request.format == "json") json["languages"] = languages_in(transcript);
  if (task == Task::transcribe)
    json["usage"] = {{"type", "duration"}, {"seconds", static_cast<std::int64_t>(std::ceil(transcript.duration))}};
  reply_json(response, with_lost_audio(json, job->lost_spans()));
}

Json model_json(const std::string& name) {
  return {{"id", name}, {"object", "model"}, {"created", 0}, {"owned_by", "fluister"}};
}

void list_for_openai(Service& service, const Request& /*request*/, Response& response) {
  Json list = Json::array();
  for (const std::string& name : service.models.names()) list.push_back(model_json(name));
  list.push_back(model_json("whisper-1"));
  reply_json(response, {{"object", "list"}, {"data", list}});
}

void describe_for_openai(Service& service, const Request& request, Response& response) {
  const std::string name = request.path.substr((service.settings.route_prefix + "/v1/models/").size());
  service.models.expect_offered(name);
  reply_json(response, model_json(name));
}

}  // namespace

void add_openai_routes(Routes& routes) {
  for (const auto& [path, task] :
       {std::pair("/v1/audio/transcriptions", Task::transcribe), {"/v1/audio/translations", Task::translate}}) {
    routes.push_back({path, [task = task](const std::shared_ptr<Job>& job, Response& response) {
                        answer_as_openai(job, task, response);
                      }});
  }
  routes.push_back({"/v1/models", list_for_openai});
  routes.push_back({"/v1/models/*", describe_for_openai});
}

}  // namespace fluister::server
