#include "server/speaker_fields.h"

namespace fluister::server {
namespace {

// A small compressed file can hold hours of sound, so only the start of a sample is read.
constexpr int kMaxVoiceSeconds = 60;

std::string decode_data_url(const std::string& url) {
  constexpr std::string_view kMarker = ";base64,";
  const std::size_t marker = url.find(kMarker);
  if (url.starts_with("data:") && marker != std::string::npos) {
    if (std::optional<std::string> bytes = decode_base64(url.substr(marker + kMarker.size()))) return *std::move(bytes);
  }
  throw Refusal(400, "invalid_value", "Each sample of a voice must be a data URL: data:audio/wav;base64,...",
                kVoiceField);
}

Voice learn_from_url(const SpeakerModel& model, const std::string& name, const std::string& url) try {
  const std::string bytes = decode_data_url(url);
  std::vector<float> samples(std::size_t{kMaxVoiceSeconds} * kSampleRate);
  samples.resize(open_audio_bytes(std::as_bytes(std::span(bytes)), "The sample of " + name)->read(samples));
  return model.learn_voice(name, *view_samples(samples));
} catch (const Error& error) {
  if (error.kind() != ErrorKind::bad_audio) throw;
  throw Refusal(400, "invalid_value", error.what(), kVoiceField);
}

}  // namespace

void read_speaker_fields(Job& job, TranscribeOptions& options) {
  if (const auto count = job.form.find("speakers"))
    reading_field("speakers", [&] { parse_speaker_count(*count, options.speakers); });
  const std::vector<std::string> names = job.form.list("known_speaker_names");
  const std::vector<std::string> samples = job.form.list(kVoiceField);
  if (names.size() != samples.size() || names.size() > kMaxSpeakers) {
    throw Refusal(400, "invalid_value",
                  fmt::format("known_speaker_names and {} must have the same number of values, and at most {}.",
                              kVoiceField, kMaxSpeakers),
                  "known_speaker_names");
  }
  reading_field("known_speaker_names", [&] { validate(DiarizeOptions{.names = names}); });
  job.form.file();  // Throws if there is no file, before the models are loaded for nothing.
  const SpeakerModel model = job.service.models.speaker_model();
  for (std::size_t i = 0; i < names.size(); ++i)
    options.speakers.voices.push_back(learn_from_url(model, names[i], samples[i]));
  options.speaker_model = model;
}

}  // namespace fluister::server
