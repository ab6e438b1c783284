#include "live/microphone.h"

#include <fmt/core.h>
#include <miniaudio.h>

#include <atomic>

#include "fluister/error.h"

#if defined(MA_SUPPORT_ALSA)
#include <dlfcn.h>
#endif

namespace fluister::live {
namespace {

constexpr int kMaxChecksWithoutSamples = 100;

void expect_success(ma_result result, std::string_view action) {
  if (result == MA_SUCCESS) return;
  throw Error(
      ErrorKind::device,
      fmt::format(
          "Cannot {}: {}. Check that a microphone is connected and allowed, or pipe audio into 'fluister live -'.",
          action, ma_result_description(result)));
}

// Silences ALSA, which prints an error for each device name that miniaudio fails to open, even if a later one works.
void quieten([[maybe_unused]] const ma_context& context) {
#if defined(MA_SUPPORT_ALSA)
  if (context.backend != ma_backend_alsa) return;
  struct Handler {
    static void ignore(const char*, int, const char*, int, const char*, ...) {}
  };
  using Setter = int (*)(decltype(&Handler::ignore));
  if (void* setter = ::dlsym(context.alsa.asoundSO, "snd_lib_error_set_handler"))
    reinterpret_cast<Setter>(setter)(Handler::ignore);
#endif
}

struct SoundSystem {
  SoundSystem() {
    expect_success(ma_context_init(nullptr, 0, nullptr, &context), "reach the sound system");
    quieten(context);
  }
  SoundSystem(const SoundSystem&) = delete;
  SoundSystem& operator=(const SoundSystem&) = delete;
  ~SoundSystem() { ma_context_uninit(&context); }

  std::span<const ma_device_info> microphones() {
    ma_device_info* first = nullptr;
    ma_uint32 count = 0;
    expect_success(ma_context_get_devices(&context, nullptr, nullptr, &first, &count), "list the microphones");
    return {first, count};
  }

  ma_context context{};
};

}  // namespace

std::vector<std::string> microphone_names() {
  SoundSystem system;
  std::vector<std::string> names;
  for (const ma_device_info& microphone : system.microphones()) names.emplace_back(microphone.name);
  return names;
}

struct Microphone::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (is_open) ma_device_uninit(&device);
    if (records) ma_encoder_uninit(&recording);
  }

  static void receive(ma_device* source, void* /*output*/, const void* samples, ma_uint32 count) noexcept {
    State& self = *static_cast<State*>(source->pUserData);
    self.has_delivered = true;
    if (ma_uint64 written = 0; self.records) {
      ma_encoder_write_pcm_frames(&self.recording, samples, count, &written);
      if (written < count) self.failure = "Cannot write the recording. Make room on its disk.";
    }
    try {
      self.transcriber->add_bytes(std::as_bytes(std::span(static_cast<const std::int16_t*>(samples), count)));
    } catch (...) {
      self.failure = "There is no memory left to buffer the audio. Use a smaller model.";
    }
  }

  SoundSystem system;
  ma_device device;  // Filled by ma_device_init().
  ma_encoder recording{};
  bool is_open = false;
  bool records = false;
  LiveTranscriber* transcriber = nullptr;
  std::atomic<const char*> failure = nullptr;
  std::atomic<bool> has_delivered = false;
  int checks_without_samples = 0;
};

Microphone::Microphone(std::optional<int> number, const std::filesystem::path& recording)
    : state_(std::make_unique<State>()) {
  ma_device_config config = ma_device_config_init(ma_device_type_capture);
  config.capture.format = ma_format_s16;
  config.capture.channels = 1;
  config.sampleRate = kSampleRate;
  config.periodSizeInMilliseconds = 50;
  config.periods = 20;  // A buffer of one second, so that a busy machine loses no samples.
  config.resampling.linear.lpfOrder = MA_MAX_FILTER_ORDER;
  config.dataCallback = State::receive;
  config.pUserData = state_.get();
  if (number) {
    const std::span microphones = state_->system.microphones();
    if (*number < 0 || *number >= std::ssize(microphones)) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("There is no microphone {}. See 'fluister live --list-microphones'.", *number));
    }
    config.capture.pDeviceID = &microphones[*number].id;
  }
  expect_success(ma_device_init(&state_->system.context, &config, &state_->device), "open the microphone");
  state_->is_open = true;
  if (recording.empty()) return;

  const ma_encoder_config format = ma_encoder_config_init(ma_encoding_format_wav, ma_format_s16, 1, kSampleRate);
  const ma_result result = ma_encoder_init_file(recording.string().c_str(), &format, &state_->recording);
  if (result != MA_SUCCESS)
    throw Error(ErrorKind::file,
                fmt::format("Cannot write {}: {}.", recording.string(), ma_result_description(result)));
  state_->records = true;
}

Microphone::~Microphone() = default;

std::string Microphone::name() const { return state_->device.capture.name; }

void Microphone::start(LiveTranscriber& transcriber) {
  state_->transcriber = &transcriber;
  expect_success(ma_device_start(&state_->device), "start the microphone");
}

void Microphone::stop() { ma_device_stop(&state_->device); }

void Microphone::check() {
  if (const char* failure = state_->failure) throw Error(ErrorKind::device, failure);
  // When a sound server goes away, the device reports no error and just stops delivering samples.
  state_->checks_without_samples = state_->has_delivered.exchange(false) ? 0 : state_->checks_without_samples + 1;
  if (ma_device_is_started(&state_->device) == MA_FALSE || state_->checks_without_samples > kMaxChecksWithoutSamples)
    throw Error(ErrorKind::device, "The microphone has stopped. Check that it is still connected.");
}

}  // namespace fluister::live
