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
  std::string format;  // As stored, such as "safetensors f32" or "ggml q5_0".
  int mel_bins = 0;
  int encoder_layers = 0;
  int decoder_layers = 0;
  int width = 0;
  int heads = 0;
  int encoder_positions = 0;
  int decoder_positions = 0;
  int vocabulary_size = 0;
  bool multilingual = false;
  bool frozen_padding = false;  // Whether this model, on this device, is known to keep its accuracy with it.
  bool merges_frames = false;   // Whether this model is known to keep its accuracy with Merging::on.
  int batch_windows = 1;        // The most windows that share a decoder step.
};

struct ModelOptions {
  DeviceOptions device;
  // Each takes the place of `device.name` for one half of the model, unless it is empty.
  std::string encoder_device;
  std::string decoder_device;
  // The share of the windows that cpu encodes beside another encoder, from 0 to 1 and rounded to sixteenths.
  // None: as the timings say if both devices are "auto", and otherwise 0.
  std::optional<double> cpu_share;
  // With "auto": tests the devices now, whatever is remembered of them. Otherwise one is tested only if nothing is, and
  // once the model has been given more than 30 s of audio.
  bool retest_devices = false;
  bool tests_devices_early = false;  // That first test is made now. For work that should not stall later.
  // In bytes, for the whole process. The batch is made to fit the least of this, free memory and a container's limit,
  // and a model that cannot fit is refused before it is read. 0: no limit of its own.
  std::uint64_t max_memory = 0;
  // Where prepared weights and verdicts on devices are kept. None: default_cache_folder(). Empty: nowhere.
  // Weights in the model's own folder come first.
  std::optional<std::filesystem::path> cache_folder;

  // Callbacks run on the calling thread, while the model is loaded.
  std::function<void(std::string_view)> on_note;  // What the slow first run is doing, and what it decided.
  std::function<void(std::string_view)> on_warning;
  std::function<void(std::string_view)> on_trace;  // For each graph: which device and kernel runs each kind of op.
  const Cancellation* cancellation = nullptr;
};

// A Whisper model, loaded on a device. Threads may share one: their windows then share decoder steps, which is faster
// than taking turns and gives the same results.
class FLUISTER_API Model {
 public:
  // `path` is a ggml file, or a Hugging Face or CTranslate2 folder. For names, see resolve_model() in hub.h.
  explicit Model(const std::filesystem::path& path, const ModelOptions& options = {});

  const ModelInfo& info() const;
  // With "auto" these can change while it transcribes.
  DeviceInfo encode_device() const;  // Of a recording's first window.
  DeviceInfo decode_device() const;
  std::vector<DeviceInfo> devices() const;  // The decoder's, and then perhaps one that only encodes.

  // Reads `audio` to its end, one read at a time but not always on this thread.
  // If it throws, the segments given to `on_segment` so far are final. It first waits for a read that is under way,
  // so a source that may stall needs the cancellation too.
  Transcript transcribe(AudioSource& audio, const TranscribeOptions& options = {}) const;

  // Where the time has gone since this model began to load, over all threads' calls.
  Timings timings() const;
  // Runs each stage on full windows of built-in speech. Takes as long as transcribing a minute or two.
  Timings benchmark(const Cancellation* cancellation = nullptr) const;
  // Takes about half a second. None for a device that cannot tell, or for two.
  std::optional<Ceilings> measure_ceilings() const;

  std::vector<Token> tokenize(std::string_view text) const;
  // Leaves out timestamps and other special tokens. The result is valid UTF-8.
  std::string detokenize(std::span<const Token> tokens) const;
  // Empty for a special token. A character may be spread over several tokens.
  std::string_view token_bytes(Token token) const;
  const SpecialTokens& special_tokens() const;
  // Those that TranscribeOptions::suppress_non_speech forbids, in order.
  std::vector<Token> non_speech_tokens() const;
  // The tokens that make the decoder start a transcript with timestamps.
  std::vector<Token> start_tokens(std::string_view language, Task task) const;

 private:
  friend class LiveTranscriber;
  friend class Stages;
  std::shared_ptr<LoadedModel> loaded_;
};

// Puts the model at `path` and its prepared weights in `folder`, which must be missing, empty or made for this model.
// That folder can be moved and made read-only. Returns the path to give to Model.
FLUISTER_API std::filesystem::path prepare_model_folder(const std::filesystem::path& path,
                                                        const std::filesystem::path& folder,
                                                        const ModelOptions& options = {});

// Removes the prepared weights of the model at `path` from `cache_folder`, if there are any.
FLUISTER_API void remove_prepared_weights(const std::filesystem::path& path,
                                          const std::filesystem::path& cache_folder = default_cache_folder());

}  // namespace fluister
