// The routes of whisper-asr-webservice, which Bazarr uses. Their parameters are in the query.

#include "flag_values.h"
#include "server/routes.h"
#include "server/spoken_language.h"

namespace fluister::server {
namespace {

bool is_switched_on(const Request& request, const char* name, bool usual) {
  const std::string value = cli::lower_case(request.parameter(name).value_or(usual ? "true" : "false"));
  const auto is_among = [&](std::initializer_list<const char*> words) { return std::ranges::count(words, value) > 0; };
  if (is_among({"true", "t", "yes", "y", "on", "1"})) return true;
  if (is_among({"false", "f", "no", "n", "off", "0"})) return false;
  throw Refusal(400, "invalid_value", fmt::format("{} must be true or false.", name), name);
}

void read_speaker_parameters(Job& job, TranscribeOptions& options) {
  for (const auto& [name, limit] :
       {std::pair("min_speakers", &options.speakers.min_speakers), {"max_speakers", &options.speakers.max_speakers}}) {
    if (const auto text = job.request.parameter(name))
      *limit = reading_field(name, [&] { return cli::parse_integer(*text); });
  }
  validate(options.speakers);
  job.form.file();  // Throws if there is no file, before the models are loaded for nothing.
  options.speaker_model = job.service.models.speaker_model();
}

void answer_asr(const std::shared_ptr<Job>& job, Response& response) {
  const Request& request = job->request;
  const OutputFormat format =
      reading_field("output", [&] { return parse_output_format(request.parameter("output").value_or("txt")); });
  TranscribeOptions options =
      options_with(job->service.settings, request.parameter("language"), request.parameter("initial_prompt"));
  if (const auto task = request.parameter("task"))
    options.task = reading_field("task", [&] { return parse_task(*task); });
  options.word_timestamps = is_switched_on(request, "word_timestamps", false) || is_subtitle_format(format);
  options.first_text_soon = false;
  if (is_switched_on(request, "diarize", false)) read_speaker_parameters(*job, options);
  job->is_raw_audio = !is_switched_on(request, "encode", true);
  job->prepare(options);

  reply_transcript(response, format_transcript(job->transcribe(options), format), format);
  response.add_header("Asr-Engine", "fluister");
  response.add_header("Content-Disposition",
                      fmt::format(R"(attachment; filename="{}.{}")", percent_encoded(job->form.file_name()),
                                  output_format_name(format)));
}

void answer_detect_language(const std::shared_ptr<Job>& job, Response& response) {
  job->is_raw_audio = !is_switched_on(job->request, "encode", true);
  const SharedModel model = job->service.models.default_model();
  const auto [code, probability] =
      find_spoken_language(*job->open(), model->model, job->service.settings, *job->request.departure);
  reply_json(response, {{"detected_language", full_name(code)},
                        {"language_code", code == kUnknownLanguage ? "und" : code},
                        {"confidence", probability}});
}

// whisper-asr-webservice lacks this route, but Bazarr's test of the connection asks for it.
void answer_version(Service& /*service*/, const Request& /*request*/, Response& response) {
  reply_json(response, {{"version", "fluister " FLUISTER_VERSION}});
}

}  // namespace

void add_asr_webservice_routes(Routes& routes) {
  routes.push_back({.path = "/asr", .handler = answer_asr, .file_field = "audio_file"});
  routes.push_back({.path = "/detect-language", .handler = answer_detect_language, .file_field = "audio_file"});
  routes.push_back({"/status", answer_version});
}

}  // namespace fluister::server
