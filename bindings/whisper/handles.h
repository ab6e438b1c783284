#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "fluister/stages.h"
#include "log.h"
#include "model_copy.h"
#include "whisper_cpp_adapter/entries.h"

struct whisper_state {
  struct Result : fluister::whisper_cpp::Entry {
    double no_speech_probability = 0;
  };

  explicit whisper_state(const fluister::Model& model) : stages(model, fluister::whisper_cpp::log_warning) {}

  void set_samples(std::span<const float> audio) {
    samples = std::vector(audio.begin(), audio.end());
    mel.reset();
    frames = 1 + (static_cast<int>(samples.size()) - WHISPER_N_FFT / 2) / WHISPER_HOP_LENGTH;
  }

  // The state of the single stages, such as whisper_encode(). The input is `mel` if that is set, and otherwise
  // `samples`.
  fluister::Stages stages;
  std::vector<float> samples;
  std::optional<std::vector<float>> mel;  // [bins][frames]
  int frames = 0;
  std::vector<float> logits;

  // The state of whisper_full(). `results` is a deque, so that pointers to its texts stay valid while segments are
  // added.
  std::deque<Result> results;
  std::vector<fluister::TimeRange> speech;
  int language = 0;
  bool has_token_times = false;
  bool has_dtw_times = false;
  fluister::Token first_timestamp = 0;
  std::vector<fluister::Token> earlier_text;
  std::set<std::string> warnings;  // The warnings that have been logged, so that none is repeated.
};

struct whisper_context {
  whisper_context(const std::filesystem::path& path, std::unique_ptr<fluister::whisper_cpp::ModelCopy> own_copy,
                  const whisper_context_params& params);

  std::chrono::steady_clock::time_point timed_from = std::chrono::steady_clock::now();
  fluister::Timings timed_before;
  std::unique_ptr<fluister::whisper_cpp::ModelCopy> copy;  // Declared first, because it must outlive the model.
  fluister::Model model;
  std::vector<std::string> token_texts;
  bool wants_dtw_times;
  std::unique_ptr<whisper_state> state;
};

namespace fluister::whisper_cpp {

inline whisper_state* own_state(whisper_context* context) {
  return context != nullptr ? context->state.get() : nullptr;
}

template <typename Element>
std::span<const Element> span_of(const Element* first, int count, const char* name) {
  if (count < 0) refuse(fmt::format("The length of the {} is {}.", name, count));
  return count == 0 ? std::span<const Element>() : std::span(&required(first, name), count);
}

}  // namespace fluister::whisper_cpp
