#include "models.h"

using namespace fluister;
using namespace fluister::c_api;

namespace {

std::vector<std::string> strings_until_null(const char* const* list) {
  std::vector<std::string> strings;
  while (list != nullptr && *list != nullptr) strings.emplace_back(*list++);
  return strings;
}

}  // namespace

void fluister_diarizer_options_init(fluister_diarizer_options* options, size_t size) {
  initialize(options, size, {.min_speakers = 1, .max_speakers = kMaxSpeakers});
}

fluister_status fluister_diarizer_load(const fluister_diarizer_options* options,
                                       const fluister_model_options* model_options, const fluister_callbacks* callbacks,
                                       fluister_diarizer** diarizer) {
  return produce(diarizer, [&] {
    const Callbacks own(callbacks);
    const fluister_diarizer_options given = complete(options, fluister_diarizer_options_init);
    DiarizeOptions speakers = {.min_speakers = given.min_speakers,
                               .max_speakers = given.max_speakers,
                               .names = strings_until_null(given.names)};
    validate(speakers);
    const std::vector<std::string> voices = strings_until_null(given.voices);
    if (voices.size() % 2 != 0) refuse("The list of voices must have a path after each name.");

    const SpeakerModel model(
        resolve_speaker_models(text_or_empty(given.speaker_model), hub_options_of(model_options, own)),
        model_options_of(model_options, own).device.threads);
    const AudioOptions reading = {.on_warning = own.logger(FLUISTER_WARNING), .cancellation = own.cancellation()};
    for (std::size_t i = 0; i < voices.size(); i += 2)
      speakers.voices.push_back(model.learn_voice(voices[i], *open_audio(voices[i + 1], reading), own.cancellation()));
    return new fluister_diarizer{model, speakers};
  });
}

void fluister_diarizer_free(fluister_diarizer* diarizer) { delete diarizer; }
