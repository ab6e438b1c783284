#include <utf8.h>

#include <algorithm>
#include <charconv>

#include "base/errors.h"
#include "base/guarded.h"
#include "fluister/speakers.h"
#include "speakers/clustering.h"
#include "speakers/labels.h"
#include "speakers/networks.h"

namespace fluister {
namespace {

constexpr double kMinVoiceSeconds = 1;

std::vector<speakers::Piece> read_pieces(speakers::Networks& networks, AudioSource& audio,
                                         const Cancellation* cancellation) {
  speakers::PieceStream stream(networks, cancellation);
  std::vector<float> samples(kSampleRate);
  for (std::size_t count = samples.size(); count == samples.size();) {
    count = audio.read(samples);
    stream.add(std::span(samples).first(count));
  }
  return stream.finish();
}

void validate_name(std::string_view name) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
  if (name.size() > kMaxSpeakerNameBytes || !utf8::is_valid(name.begin(), name.end()) ||
      std::ranges::any_of(name, is_control)) {
    fail(ErrorKind::invalid_argument, "A speaker's name must be one line of UTF-8 text, of at most {} bytes.",
         kMaxSpeakerNameBytes);
  }
}

}  // namespace

SpeakerModel::SpeakerModel(const SpeakerModelFiles& files, int threads)
    : networks_(guarded([&] { return std::make_shared<speakers::Networks>(files, threads); })) {}

std::vector<SpeakerTurn> SpeakerModel::diarize(AudioSource& audio, const DiarizeOptions& options,
                                               const Cancellation* cancellation) const {
  validate(options);
  return guarded([&] {
    Transcript transcript;
    speakers::label_speakers(read_pieces(*networks_, audio, cancellation), options, transcript);
    return transcript.turns;
  });
}

Voice SpeakerModel::learn_voice(std::string name, AudioSource& sample, const Cancellation* cancellation) const {
  validate({.voices = {{name}}});
  std::vector<speakers::Cluster> clusters =
      guarded([&] { return speakers::cluster_pieces(read_pieces(*networks_, sample, cancellation), 1, kMaxSpeakers); });
  if (clusters.empty() || clusters.front().seconds < kMinVoiceSeconds) {
    fail(ErrorKind::bad_audio, "The sample of {} has less than a second of speech. Give one of 5 to 30 s.", name);
  }
  // A short sample is less similar to every speaker, so this keeps one threshold right for all lengths.
  speakers::Cluster& main = clusters.front();
  for (float& value : main.centroid) value /= static_cast<float>(speakers::reliability(main.seconds));
  return {std::move(name), std::move(main.centroid)};
}

void parse_speaker_count(std::string_view text, DiarizeOptions& options) {
  const auto number = [&](std::string_view digits) {
    int value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size())
      fail(ErrorKind::invalid_argument, "The number of speakers must be a number such as 2, or a range such as 2-4.");
    return value;
  };
  const std::size_t dash = text.find('-');
  options.min_speakers = number(text.substr(0, dash));
  options.max_speakers = dash == std::string_view::npos ? options.min_speakers : number(text.substr(dash + 1));
  validate(options);
}

void validate(const DiarizeOptions& options) {
  if (options.min_speakers < 1 || options.max_speakers < options.min_speakers || options.max_speakers > kMaxSpeakers) {
    fail(ErrorKind::invalid_argument,
         "The number of speakers is {}; it must be from 1 to {}, and a range must start at its lower end.",
         options.min_speakers == options.max_speakers
             ? std::to_string(options.min_speakers)
             : fmt::format("{} to {}", options.min_speakers, options.max_speakers),
         kMaxSpeakers);
  }
  for (const std::string& name : options.names) validate_name(name);
  for (const Voice& voice : options.voices) {
    if (voice.name.empty()) fail(ErrorKind::invalid_argument, "A known voice needs a name.");
    validate_name(voice.name);
  }
}

}  // namespace fluister
