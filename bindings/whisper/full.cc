#include <algorithm>
#include <cstdio>
#include <utility>

#include "fluister/languages.h"
#include "full_params.h"
#include "vad.h"
#include "whisper_cpp_adapter/progress_reports.h"

using namespace fluister;
using namespace fluister::whisper_cpp;

namespace {

// The value that whisper.cpp returns if the encoder fails or is aborted.
constexpr int kFailed = -6;
// Half of the prompt's capacity, so that the text still fits after it is tokenized again.
constexpr std::ptrdiff_t kMaxEarlierTokens = 112;

// One call of whisper_full().
//
// The callbacks of `params` all run on the calling thread, from the callbacks of Model::transcribe(). abort_callback is
// polled from on_tick. Both an abort and `detect_language` end the transcription early by throwing from a callback.
// Results go into the whisper_state, which has no lock, so concurrent calls on one context each need their own state.
class FullRun {
 public:
  FullRun(whisper_context& context, whisper_state& state, const whisper_full_params& params)
      : context_(context), state_(state), params_(params) {}

  void run(std::span<const float> samples) {
    state_.results.clear();
    state_.speech.clear();
    if (params_.no_context) state_.earlier_text.clear();
    state_.has_token_times = params_.token_timestamps;
    state_.has_dtw_times = context_.wants_dtw_times;
    state_.first_timestamp = context_.model.special_tokens().first_timestamp;
    if (samples.empty() && state_.mel) refuse("fluister transcribes only samples, not what whisper_set_mel() set.");
    // Keep the samples for single stages that may follow. whisper.cpp's server, for example, detects the language
    // afterwards.
    if (!samples.empty()) state_.set_samples(samples);
    if (samples.empty()) samples = state_.samples;
    state_.logits.clear();

    TranscribeOptions options = options_of(params_, context_, state_);
    if (params_.vad) {
      state_.speech = find_speech(VoiceDetector().detect_to_end(samples), speech_options_of(params_.vad_params));
      if (state_.speech.empty()) return;
    }
    if (params_.encoder_begin_callback != nullptr &&
        !params_.encoder_begin_callback(&context_, &state_, params_.encoder_begin_callback_user_data)) {
      return log_warning("encoder_begin_callback returned false, so nothing is transcribed.");
    }
    add_callbacks(options, static_cast<double>(samples.size()) / kSampleRate);
    try {
      state_.language = find_language(context_.model.transcribe(*view_samples(samples), options).language);
    } catch (const LanguageKnown&) {
      return;
    }
    publish();
    tell_progress(100);
  }

 private:
  struct LanguageKnown {};

  void add_callbacks(TranscribeOptions& options, double seconds) {
    options.on_note = log_note;
    options.on_warning = log_warning;
    options.on_tick = [this] {
      if (params_.abort_callback != nullptr && params_.abort_callback(params_.abort_callback_user_data)) {
        throw Error(ErrorKind::cancelled, "abort_callback returned true.");
      }
    };
    options.on_language = [this](std::string_view code, double probability) {
      state_.language = find_language(code);
      log_note(language_line(code, probability));
      if (params_.detect_language) throw LanguageKnown();
    };
    options.on_segment = [this](const Segment& segment) { add(segment); };
    options.on_progress = [this, &options, seconds](double done) {
      if (const std::optional percent = percent_done(options, seconds, done)) tell_progress(*percent);
    };
  }

  void tell_progress(int percent) {
    if (params_.progress_callback == nullptr || std::exchange(percent_, percent) == percent) return;
    params_.progress_callback(&context_, &state_, percent, params_.progress_callback_user_data);
  }

  void add(const Segment& segment) {
    if (params_.detect_language) return;
    state_.language = find_language(segment.language);
    remember(segment.tokens);
    const bool wraps = params_.token_timestamps && !params_.single_segment;
    const EntryOptions shape = {wraps ? params_.max_len : 0, params_.split_on_word, params_.print_special, true};
    for (Entry& entry : entries_of(segment, context_.model, shape)) {
      if (params_.single_segment && !state_.results.empty()) {
        Entry& only = state_.results.back();
        only.end = entry.end;
        only.text += entry.text;
        only.tokens.insert(only.tokens.end(), entry.tokens.begin(), entry.tokens.end());
        only.speaker_turn = entry.speaker_turn;
      } else {
        state_.results.push_back({std::move(entry), segment.no_speech_probability});
      }
    }
    if (!params_.single_segment) publish();
  }

  void remember(std::span<const Token> tokens) {
    std::vector<Token>& text = state_.earlier_text;
    text.insert(text.end(), tokens.begin(), tokens.end());
    text.erase(text.begin(), text.end() - std::min(std::ssize(text), kMaxEarlierTokens));
  }

  void publish() {
    const int count = static_cast<int>(state_.results.size() - published_);
    for (; published_ < state_.results.size(); ++published_) {
      const Entry& entry = state_.results[published_];
      if (!params_.print_realtime) continue;
      std::fputs((params_.print_timestamps ? time_label(entry) + entry.text + '\n' : entry.text).c_str(), stdout);
      std::fflush(stdout);
    }
    if (count == 0 || params_.new_segment_callback == nullptr) return;
    params_.new_segment_callback(&context_, &state_, count, params_.new_segment_callback_user_data);
  }

  whisper_context& context_;
  whisper_state& state_;
  const whisper_full_params& params_;
  std::size_t published_ = 0;
  int percent_ = -1;
};

}  // namespace

int whisper_full_with_state(whisper_context* context, whisper_state* state, whisper_full_params params,
                            const float* samples, int n_samples) {
  return or_else(kFailed, [&] {
    FullRun(required(context, "context"), required(state, "state"), params).run(span_of(samples, n_samples, "audio"));
    return 0;
  });
}

int whisper_full(whisper_context* context, whisper_full_params params, const float* samples, int n_samples) {
  return whisper_full_with_state(context, own_state(context), params, samples, n_samples);
}

// No need to split the audio: whisper_full() already batches windows, and does so without cutting through words.
int whisper_full_parallel(whisper_context* context, whisper_full_params params, const float* samples, int n_samples,
                          int /*n_processors*/) {
  return whisper_full(context, params, samples, n_samples);
}
