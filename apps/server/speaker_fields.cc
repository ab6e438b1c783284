#include "server/speaker_fields.h"

extern "C" {
#include <libavutil/base64.h>
}

namespace fluister::server {
namespace {

// A small compressed file can hold hours of sound, so only the start of a sample is read.
constexpr int kMaxVoiceSeconds = 60;

std::vector<std::byte> decode_data_url(const std::string& url) {
  constexpr std::string_view kMarker = ";base64,";
  const std::size_t marker = url.find(kMarker);
  std::vector<std::byte> bytes(url.size());
  const int size = !url.starts_with("data:") || marker == std::string::npos
                       ? -1
                       : av_base64_decode(reinterpret_cast<std::uint8_t*>(bytes.data()), &url[marker + kMarker.size()],
                                          static_cast<int>(bytes.size()));
  if (size < 0) {
    throw Refusal(400, "invalid_value", "Each sample of a voice must be a data URL: data:audio/wav;base64,...",
                  kVoiceField);
  }
  bytes.resize(size);
  return bytes;
}

Voice learn_from_url(const SpeakerModel& model, const std::string& name, const std::string& url) try {
  const std::vector<std::byte> bytes = decode_data_url(url);
  std::vector<float> samples(std::size_t{kMaxVoiceSeconds} * kSampleRate);
  samples.resize(open_audio_bytes(bytes, "The sample of " + name)->read(samples));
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
