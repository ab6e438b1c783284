#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/audio.h"
#include "fluister/device_options.h"
#include "fluister/export.h"
#include "fluister/timings.h"
#include "fluister/transcribe_options.h"
#include "fluister/transcript.h"

namespace fluister {

struct LoadedModel;

struct ModelInfo {
  std::string format;  // The format on disk, such as "safetensors f32" or "ggml q5_0".
  int mel_bins = 0;
  int encoder_layers = 0;
  int decoder_layers = 0;
  int width = 0;
  int heads = 0;
  int encoder_positions = 0;
  int decoder_positions = 0;
  int vocabulary_size = 0;
  bool multilingual = false;
  // Whether this model, on this device, is known to keep its accuracy with Padding::frozen.
  bool frozen_padding = false;
  bool merges_frames = false;          // Whether this model is known to keep its accuracy with Merging::on.
  int batch_windows = 1;               // The maximum number of windows in one batched decoder step.
  std::string family;                  // "whisper" or "parakeet".
  std::vector<std::string> languages;  // The codes that TranscribeOptions::language may name.
};

struct ModelOptions {
  DeviceOptions device;
  // If not empty, these override `device.name` for the encoder and for the decoder.
  std::string encoder_device;
  std::string decoder_device;
  // The share of the windows that cpu encodes while another device encodes the rest. From 0 to 1, rounded to
  // sixteenths. None: decide from measured speeds if both devices are "auto", and otherwise use 0.
  std::optional<double> cpu_share;
  // With "auto", tests the devices while loading and ignores cached test results. By default, a device is tested only
  // if it has no cached result, and only once the model has been given more than 30 s of audio.
  bool retest_devices = false;
  bool tests_devices_early = false;  // Runs that first test while loading, for work that must not stall later.
  // A memory limit in bytes for the whole process. The batch size is chosen to fit the smallest of this limit, the free
  // memory and a container's limit. A model that cannot fit is rejected before it is read. 0: only the other two limits
  // apply.
  std::uint64_t max_memory = 0;
  // The folder for cached device test results and for prepared weights, which are weights packed in a device's layout
  // and precision. Prepared weights in the model's own folder take precedence. None: default_cache_folder(). Empty:
  // cache nothing.
  std::optional<std::filesystem::path> cache_folder;

  // Callbacks run on the calling thread, during the constructor of Model.
  std::function<void(std::string_view)> on_note;  // Reports what a slow first run is doing, and what it decided.
  std::function<void(std::string_view)> on_warning;
  std::function<void(std::string_view)> on_trace;  // For each graph: which device and kernel runs each kind of op.
  const Cancellation* cancellation = nullptr;
};

// A Whisper or Parakeet model, loaded on a device. Threads may share a Model. The decoder steps of their windows are
// then batched, which is faster than running the calls one after another and gives the same results.
class FLUISTER_API Model {
 public:
  // `path` is a ggml file, or a Hugging Face or CTranslate2 folder. For names, see resolve_model() in hub.h.
  explicit Model(const std::filesystem::path& path, const ModelOptions& options = {});
  // A model for benchmark(), with the dimensions of the one that has this short name, such as "turbo". It needs no
  // files and saves none. Its transcripts are nonsense.
  static Model with_random_weights(std::string_view shape, const ModelOptions& options = {});

  const ModelInfo& info() const;
  // With "auto", the results of these three functions can change during a transcription.
  DeviceInfo encode_device() const;  // The device that encodes a recording's first window.
  DeviceInfo decode_device() const;
  std::vector<DeviceInfo> devices() const;  // First the decoder's device, and then possibly one that only encodes.

  // Throws if `options` are invalid, or ask for something that this model cannot do. transcribe() does the same.
  void check(const TranscribeOptions& options) const;

  // Transcribes `audio` to its end. Calls of audio.read() never overlap, but may come from another thread.
  //
  // If this function throws, the segments already passed to `on_segment` are final. Before it throws, it waits for a
  // read that is in progress, so give the cancellation to a source that may stall, too.
  Transcript transcribe(AudioSource& audio, const TranscribeOptions& options = {}) const;

  // The time spent in each stage since this model began to load, summed over the calls of all threads.
  Timings timings() const;
  // Runs each stage on full windows of built-in speech. Takes as long as transcribing one or two minutes of audio.
  Timings benchmark(const Cancellation* cancellation = nullptr) const;
  // Measures the device's peak compute rate and memory bandwidth, in about half a second. None if the device cannot
  // measure them, or if the model uses two devices.
  std::optional<Ceilings> measure_ceilings() const;

  // tokenize(), non_speech_tokens() and start_tokens() need a Whisper model.
  std::vector<Token> tokenize(std::string_view text) const;
  // Leaves out timestamps and other special tokens. The result is valid UTF-8.
  std::string detokenize(std::span<const Token> tokens) const;
  // Empty for a special token. A character may be spread over several tokens.
  std::string_view token_bytes(Token token) const;
  // A Parakeet model has none of them, so each has the id of its blank, which follows the text tokens.
  const SpecialTokens& special_tokens() const;
  // The tokens that TranscribeOptions::suppress_non_speech suppresses, sorted.
  std::vector<Token> non_speech_tokens() const;
  // The tokens that make the decoder start a transcript with timestamps.
  std::vector<Token> start_tokens(std::string_view language, Task task) const;

 private:
  Model() = default;

  friend class LiveTranscriber;
  friend class Stages;
  std::shared_ptr<LoadedModel> loaded_;
};

// Puts the model at `path` and its prepared (packed) weights in `folder`, and returns the path to give to Model.
// `folder` must be missing, empty, or made earlier for the same model. Afterwards it can be moved and made read-only.
FLUISTER_API std::filesystem::path prepare_model_folder(const std::filesystem::path& path,
                                                        const std::filesystem::path& folder,
                                                        const ModelOptions& options = {});

// Removes the prepared weights of the model at `path` from `cache_folder`, if there are any.
FLUISTER_API void remove_prepared_weights(const std::filesystem::path& path,
                                          const std::filesystem::path& cache_folder = default_cache_folder());

}  // namespace fluister
