#include <algorithm>
#include <cmath>

#include "fluister/stages.h"
#include "server/routes.h"
#include "whisper_cpp_adapter/audio_measures.h"
#include "whisper_cpp_adapter/entries.h"

namespace fluister::server {
namespace {

using whisper_cpp::DecodingSettings;
using whisper_cpp::Entry;

constexpr int kUsualLength = 60;
constexpr double kMinListedProbability = 0.001;

struct Inference : DecodingSettings {
  std::string format = "json";
  bool token_timestamps = false;
  bool no_language_probabilities = false;
};

void parse_into(const std::string& text, std::string& value) { value = text; }
void parse_into(const std::string& text, int& value) { value = whisper_cpp::integer_of(text); }
void parse_into(const std::string& text, double& value) { value = whisper_cpp::number_of(text); }
void parse_into(const std::string& text, bool& value) {
  value = text == "true" || text == "1" || text == "yes" || text == "y";
}

Inference read_inference(Job& job) {
  const Settings& settings = job.service.settings;
  Inference asked = {settings.inference};
  asked.no_language_probabilities = !settings.gives_language_probabilities;
  const auto read = [&](const char* name, auto& value) {
    if (const auto text = job.form.find(name)) reading_field(name, [&] { parse_into(*text, value); });
  };
  read("response_format", asked.format);
  read("language", asked.language);
  read("detect_language", asked.detect_language);
  read("translate", asked.translate);
  read("prompt", asked.prompt);
  // whisper.cpp does not treat these two fields as absent when they are blank.
  if (job.form.is_blank("language")) asked.language = "auto";
  if (job.form.is_blank("prompt")) asked.prompt.clear();
  read("carry_initial_prompt", asked.carry_prompt);
  read("temperature", asked.temperature);
  read("temperature_inc", asked.increment);
  read("best_of", asked.best_of);
  read("beam_size", asked.beam_size);
  read("offset_t", asked.offset);
  read("offset_n", asked.first_cue_offset);
  read("duration", asked.duration);
  read("max_context", asked.max_context);
  read("max_len", asked.max_length);
  read("split_on_word", asked.split_on_word);
  read("logprob_thold", asked.log_probability);
  read("no_speech_thold", asked.no_speech);
  read("diarize", asked.diarize);
  read("tinydiarize", asked.speaker_turns);
  read("no_timestamps", asked.no_timestamps);
  read("suppress_non_speech", asked.suppress_non_speech);
  read("suppress_nst", asked.suppress_non_speech);
  read("no_language_probabilities", asked.no_language_probabilities);
  asked.token_timestamps =
      !asked.no_timestamps && (asked.format == "verbose_json" || asked.max_length > 0 || asked.split_on_word);
  read("token_timestamps", asked.token_timestamps);
  if (asked.token_timestamps && asked.max_length == 0) asked.max_length = kUsualLength;
  return asked;
}

std::vector<LanguageProbability> rank_languages_of(Job& job) {
  std::vector<float> samples(std::size_t{30} * kSampleRate);
  samples.resize(job.open()->read(samples));
  Stages stages(job.model(), job.service.settings.on_warning);
  stages.set_samples(samples);
  stages.encode();
  return stages.detect_language();
}

Json entry_json(const Entry& entry, const Segment& segment, const Inference& asked) {
  const auto seconds = [](std::int64_t time) { return static_cast<double>(time) / 100; };
  Json json = {{"id", 0}, {"text", entry.text}};
  if (!asked.no_timestamps) json.update({{"start", seconds(entry.start)}, {"end", seconds(entry.end)}});
  if (entry.speaker) json["speaker"] = std::string(1, *entry.speaker);
  for (const whisper_cpp::EntryToken& token : entry.tokens) {
    if (token.is_special) continue;
    json["tokens"].push_back(token.id);
    if (token.text.empty()) continue;
    Json word = {{"word", token.text}};
    if (!asked.no_timestamps && asked.token_timestamps)
      word.update({{"start", seconds(token.start)},
                   {"end", seconds(token.end)},
                   {"t_dtw", asked.dtw.empty() ? -1 : token.end}});
    word["probability"] = token.probability;
    json["words"].push_back(word);
  }
  json.update({{"temperature", segment.temperature},
               {"avg_logprob", segment.average_log_probability},
               {"no_speech_prob", segment.no_speech_probability}});
  return json;
}

struct Inferred {
  std::string language;
  std::vector<LanguageProbability> ranks;  // Set only if the language was detected.
  std::optional<double> duration;          // Set only if the whole file was read.
  std::vector<Entry> entries;
  Json segments = Json::array();
  std::string text;
};

Inferred infer(Job& job, const Inference& asked, TranscribeOptions options) {
  Inferred result;
  if (asked.detect_language) {
    result.ranks = rank_languages_of(job);
    result.language = result.ranks.front().code;
    return result;
  }
  std::optional<whisper_cpp::ChannelLoudness> loudness;
  if (asked.diarize && job.open()->channels() >= 2) loudness.emplace(*job.open(0), *job.open(1));
  if (asked.diarize && !loudness) job.warn("diarize needs two channels, but the file has one.");
  options.on_language_ranks = [&](const std::vector<LanguageProbability>& ranks) { result.ranks = ranks; };
  const Transcript transcript = job.transcribe(options);
  result.language = transcript.language;
  if (options.clips.empty()) result.duration = transcript.duration;
  const whisper_cpp::EntryOptions shape = {asked.token_timestamps ? asked.max_length : 0, asked.split_on_word,
                                           asked.print_special, true};
  for (const Segment& segment : transcript.segments) {
    for (Entry& entry : entries_of(segment, job.model(), shape)) {
      if (loudness) entry.speaker = loudness->louder_channel(entry.start, entry.end);
      result.text += entry.speaker_label() + entry.text + '\n';
      if (asked.format == "verbose_json") {
        result.segments.push_back(entry_json(entry, segment, asked));
        result.segments.back()["id"] = result.entries.size();
      }
      result.entries.push_back(std::move(entry));
    }
  }
  return result;
}

Json verbose_inference(Job& job, const Inference& asked, Inferred result) {
  Json json = {
      {"task", asked.translate ? "translate" : "transcribe"},
      {"language", full_name(result.language)},
      {"duration",
       result.duration ? *result.duration : static_cast<double>(whisper_cpp::count_samples(*job.open())) / kSampleRate},
      {"text", result.text},
      {"segments", std::move(result.segments)}};
  // Only Whisper can rank the languages of any audio.
  if (asked.no_language_probabilities || (result.ranks.empty() && job.model().info().family != "whisper")) return json;
  if (result.ranks.empty()) result.ranks = rank_languages_of(job);
  json["detected_language"] = full_name(result.ranks.front().code);
  json["detected_language_probability"] = result.ranks.front().probability;
  for (const auto& [code, probability] : result.ranks) {
    if (probability > kMinListedProbability) json["language_probabilities"][code] = probability;
  }
  return json;
}

void answer_inference(const std::shared_ptr<Job>& job, Response& response) {
  Inference asked = read_inference(*job);
  const SharedModel model = job->service.models.default_model();
  const bool named_another = asked.language != "auto" || asked.translate;
  if (keep_to_english(model->model, asked) && named_another) job->warn(whisper_cpp::kKeptToEnglish);
  const Settings& settings = job->service.settings;
  TranscribeOptions options;
  // Use the prompt and hotwords of `fluister serve`. The prompt of whisper-server is already in `asked`, unless the
  // request has replaced it.
  if (settings.inference.prompt.empty())
    options = {.prompt = settings.options.prompt, .hotwords = settings.options.hotwords};
  apply(asked, options);
  options.word_timestamps = asked.token_timestamps;
  job->prepare(model, options);

  Inferred result = infer(*job, asked, options);
  // whisper.cpp sends this as text/html, in which a browser would run scripts.
  if (asked.format == "text") return response.set_content(result.text, "text/plain; charset=utf-8");
  if (asked.format == "srt")
    return response.set_content(srt_of(result.entries, asked.first_cue_offset), "application/x-subrip");
  if (asked.format == "vtt") return response.set_content(vtt_of(result.entries), "text/vtt");
  const bool is_verbose = asked.format == "verbose_json";
  if (!is_verbose && asked.format != "json") job->warn("The response_format is unknown, so this is json.");
  const Json json = is_verbose ? verbose_inference(*job, asked, std::move(result)) : Json{{"text", result.text}};
  reply_json(response, with_lost_audio(json, job->lost_spans()));
}

void answer_load(const std::shared_ptr<Job>& job, Response& response) {
  const std::optional<std::string> path = job->form.find("model");
  if (!path) throw Refusal(400, "missing_model", "The form has no field 'model'.", "model");
  job->service.models.replace_default(*path);
  response.set_content("Load was successful!", "application/text");
}

void answer_health(Service& service, const Request& /*request*/, Response& response) {
  const bool is_closed = service.admission.is_closed();
  if (is_closed) response.status = 503;
  reply_json(response, {{"status", is_closed ? "shutting down" : "ok"}});
}

}  // namespace

void add_whisper_cpp_routes(Routes& routes, const Settings& settings) {
  routes.push_back({.path = settings.inference_route, .handler = answer_inference, .has_plain_errors = true});
  routes.push_back({.path = "/load", .handler = answer_load, .has_plain_errors = true});
  routes.push_back({.path = "/health", .handler = answer_health, .needs_key = false, .has_plain_errors = true});
}

}  // namespace fluister::server
