#include "whisper/language/audio_survey.h"

#include <algorithm>
#include <utility>

namespace fluister {
namespace {

// VAD takes some notes for syllables. This is the most speech that it finds in instrumental music: in frames, or, if
// any of it is clear speech, as one frame in so many.
constexpr int kMaxSpeechFramesInMusic = 150;
constexpr int kFramesPerClearFrameInMusic = 12;

// Audio in which VAD finds no speech is noise if no language is this probable. Even one faint word gives more.
constexpr float kMinProbabilityOfFaintSpeech = 0.5f;

int count_speech_in(std::span<const float> speech, FrameRange frames) {
  return count_speech_frames(speech.subspan(frames.begin, frames.size()));
}

// The mean of the probes of a passage's phrases, weighted by their speech.
LanguageProbabilities languages_in(FrameRange passage, std::span<const Phrase> phrases, std::span<const float> speech) {
  LanguageProbabilities mean(phrases.front().languages.size());
  const auto total = static_cast<float>(std::max(1, count_speech_in(speech, passage)));
  for (const Phrase& phrase : phrases) {
    if (phrase.frames.begin < passage.begin || phrase.frames.end > passage.end) continue;
    const float share = static_cast<float>(count_speech_in(speech, phrase.frames)) / total;
    for (std::size_t language = 0; language < mean.size(); ++language)
      mean[language] += share * phrase.languages[language];
  }
  return mean;
}

}  // namespace

void correct_speech(std::span<float> speech, const AudioSurvey& survey) {
  for (const FrameRange frames : survey.singing) mark_as_speech(speech.subspan(frames.begin, frames.size()));
  for (const FrameRange frames : survey.instrumental) mark_as_sound(speech.subspan(frames.begin, frames.size()));
}

AudioSurveyor::AudioSurveyor(std::span<const float> speech, LanguageRequest request)
    : speech_(speech), request_(request) {
  if (speech.empty()) return;
  phrases_ = cut_into_phrases(speech);
  has_music_ = std::ranges::any_of(phrases_, [&](const Phrase& phrase) { return is_music(speech_of(phrase.frames)); });
  const auto most =
      has_clear_speech(speech) ? std::ssize(speech) / kFramesPerClearFrameInMusic : kMaxSpeechFramesInMusic;
  is_only_music_ = has_music_ && count_speech_frames(speech) <= most;
}

void AudioSurveyor::sample_features(std::span<const float> features, int width) {
  if (phrases_.size() < 2) return;
  for (const Phrase& phrase : phrases_) {
    std::vector<float>& input = probe_inputs_.emplace_back();
    for (const std::size_t row : rows_to_probe(phrase.frames, speech_, static_cast<int>(features.size()) / width)) {
      const std::span values = features.subspan(row * width, width);
      input.insert(input.end(), values.begin(), values.end());
    }
  }
}

void AudioSurveyor::accept_whole(LanguageProbabilities probabilities) {
  whole_ = has_phrases() ? with_prior(std::move(probabilities)) : std::move(probabilities);
}

bool AudioSurveyor::needs_probes() const {
  if (!knows_languages() || probe_inputs_.empty()) return false;
  if (is_only_music_) return hears_singing(whole_, likely_language());
  return has_music_ || (request_.finds_changes && !has_one_clear_language(whole_));
}

void AudioSurveyor::accept_probes(std::vector<LanguageProbabilities> probes) {
  for (std::size_t i = 0; i < phrases_.size(); ++i) phrases_[i].languages = with_prior(std::move(probes.at(i)));
}

AudioSurvey AudioSurveyor::finish() {
  probe_inputs_.clear();
  AudioSurvey survey;
  judge_music(survey);
  std::vector<float> voice(speech_.begin(), speech_.end());
  correct_speech(voice, survey);
  if (request_.given) {
    survey.language = {*request_.given};
  } else {
    const int chosen = choose_language(whole_, request_.expected, count_speech_frames(voice));
    survey.language = {chosen, whole_[chosen], rank_languages(whole_)};
  }
  if (request_.finds_changes && knows_languages()) survey.passages = find_other_passages(voice);
  return survey;
}

void AudioSurveyor::judge_music(AudioSurvey& survey) const {
  const bool has_voice = knows_languages() ? hears_singing(whole_, likely_language()) : !has_clear_speech(speech_);
  const bool is_noise = knows_languages() && !has_voice && count_speech_frames(speech_) == 0 &&
                        whole_[most_probable_language(whole_)] < kMinProbabilityOfFaintSpeech;
  // A few seconds of a song say little, so a phrase need only agree with the language of all the audio.
  const std::optional<int> sung_language =
      knows_languages() && hears_singing(whole_, std::nullopt) ? most_probable_language(whole_) : likely_language();
  for (const Phrase& phrase : phrases_) {
    if (!is_only_music_ && !is_noise && !is_music(speech_of(phrase.frames))) continue;
    const bool is_sung = has_voice && (!is_probed() || hears_singing(phrase.languages, sung_language));
    (is_sung ? survey.singing : survey.instrumental).push_back(phrase.frames);
  }
}

std::vector<Passage> AudioSurveyor::find_other_passages(std::span<const float> voice) const {
  std::vector<Passage> passages;
  if (is_probed()) passages = find_passages(phrases_, voice);
  if (passages.size() < 2) passages.clear();
  // The language of singing is always less sure.
  if (passages.empty() && is_probed() && !request_.given && !has_music_)
    return split_if_ambiguous(whole_, phrases_, voice);
  if (!request_.given) return passages;
  for (Passage& passage : passages) {
    passage.language = choose_language(languages_in(passage.frames, phrases_, voice), request_.given,
                                       count_speech_in(voice, passage.frames));
  }
  if (passages.empty())
    passages = {
        {{0, static_cast<int>(voice.size())}, choose_language(whole_, request_.given, count_speech_frames(voice))}};
  std::erase_if(passages, [&](const Passage& passage) { return passage.language == request_.given; });
  return passages;
}

}  // namespace fluister
