#include "server/realtime/session_settings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace fluister::server {
namespace {

struct NamedFormat {
  PcmFormat::Encoding encoding;
  const char* name;
  const char* beta_name;
  int rate;
};

constexpr auto kFormats = std::to_array<NamedFormat>({{PcmFormat::Encoding::signed16, "audio/pcm", "pcm16", 24'000},
                                                      {PcmFormat::Encoding::mu_law, "audio/pcmu", "g711_ulaw", 8000},
                                                      {PcmFormat::Encoding::a_law, "audio/pcma", "g711_alaw", 8000}});

void read_format(const Json& format, SessionSettings& settings) {
  const std::string name =
      format.is_string() ? format.get<std::string>() : value_of<std::string>(format, "type", "audio/pcm");
  const auto found = std::ranges::find_if(
      kFormats, [&](const NamedFormat& known) { return name == known.name || name == known.beta_name; });
  if (found == kFormats.end())
    throw Refusal(400, "invalid_value", "The audio's format must be audio/pcm, audio/pcmu or audio/pcma.", "format");
  settings.encoding = found->encoding;
  settings.rate = static_cast<int>(std::clamp<double>(value_of<double>(format, "rate", found->rate), 0, 1e9));
}

void read_transcription(const Json& transcription, SessionSettings& settings) {
  using Texts = std::vector<std::string>;
  settings.model = value_of(transcription, "model", settings.model);
  if (transcription.contains("language") || transcription.contains("languages")) {
    const Texts languages = value_of(transcription, "languages", Texts());
    settings.language = value_of(transcription, "language", languages.size() == 1 ? languages.front() : "");
  }
  if (transcription.contains("prompt")) settings.prompt = value_of<std::string>(transcription, "prompt", "");
  if (transcription.contains("keywords"))
    settings.keywords = fmt::format("{}", fmt::join(value_of(transcription, "keywords", Texts()), ", "));
}

}  // namespace

void SessionSettings::update(const Json& session) {
  const Json input = value_of(value_of(session, "audio", Json()), "input", session);
  for (const char* key : {"format", "input_audio_format"}) {
    if (input.contains(key) && !input[key].is_null()) read_format(input[key], *this);
  }
  for (const char* key : {"transcription", "input_audio_transcription"}) {
    if (input.contains(key)) read_transcription(input[key], *this);
  }
  if (!input.contains("turn_detection")) return;
  detects_turns = !input["turn_detection"].is_null();
  silence_milliseconds =
      std::clamp(value_of(input["turn_detection"], "silence_duration_ms", silence_milliseconds), 200.0, 10'000.0);
}

Json SessionSettings::describe(bool is_beta) const {
  const NamedFormat& format = *std::ranges::find(kFormats, encoding, &NamedFormat::encoding);
  const Json transcription = {
      {"model", model}, {"language", language.empty() ? Json() : Json(language)}, {"prompt", prompt}};
  const Json turns = detects_turns
                         ? Json{{"type", "server_vad"}, {"silence_duration_ms", static_cast<int>(silence_milliseconds)}}
                         : Json();
  if (is_beta) {
    return {{"input_audio_format", format.beta_name},
            {"input_audio_transcription", transcription},
            {"turn_detection", turns}};
  }
  const Json input = {{"format", {{"type", format.name}, {"rate", rate}}},
                      {"transcription", transcription},
                      {"noise_reduction", nullptr},
                      {"turn_detection", turns}};
  return {{"type", "transcription"}, {"audio", {{"input", input}}}};
}

}  // namespace fluister::server
