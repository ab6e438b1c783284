#include "fluister/audio.h"

#include "fluister/voice.h"
#include "module.h"

namespace fluister::python {
namespace {

nb::ndarray<nb::numpy, float, nb::ndim<1>> read_all(AudioSource& audio) {
  auto samples = std::make_unique<std::vector<float>>();
  {
    const nb::gil_scoped_release unlocked;
    constexpr std::size_t kPart = 1 << 16;
    for (std::size_t count = kPart; count == kPart;) {
      samples->resize(samples->size() + kPart);
      count = audio.read(std::span(*samples).last(kPart));
      samples->resize(samples->size() - kPart + count);
    }
  }
  const nb::capsule owner(samples.get(), [](void* own) noexcept { delete static_cast<std::vector<float>*>(own); });
  std::vector<float>& kept = *samples.release();
  return {kept.data(), {kept.size()}, owner};
}

std::vector<TimeRange> speech_in(const Samples& samples, const SpeechOptions& options,
                                 const Cancellation& cancellation) {
  constexpr std::size_t kPart = 256 * kVoiceChunkSamples;
  VoiceDetector detector;
  std::vector<float> probabilities;
  for (std::size_t first = 0; first < samples.size() && !cancellation.requested(); first += kPart) {
    const std::vector<float> more =
        detector.detect_to_end(span_of(samples).subspan(first, std::min(kPart, samples.size() - first)));
    probabilities.insert(probabilities.end(), more.begin(), more.end());
  }
  return find_speech(probabilities, options);
}

}  // namespace

void add_audio(nb::module_& module) {
  nb::class_<AudioSource>(module, "Audio")
      .def("read_all", read_all)
      .def_prop_ro("lost_spans", &AudioSource::lost_spans)
      .def_prop_ro("channels", &AudioSource::channels);
  module.def(
      "open_file",
      [](const std::filesystem::path& path, std::optional<int> channel, nb::handle log, const Cancellation& stop) {
        return open_audio(path, {.channel = channel, .on_warning = listener_of(log), .cancellation = &stop});
      },
      "path"_a, "channel"_a.none(), "log"_a, "cancellation"_a, nb::keep_alive<0, 3>(), nb::keep_alive<0, 4>(),
      WithoutGil());
  module.def(
      "open_bytes",
      [](const nb::bytes& bytes, std::optional<int> channel, nb::handle log, const Cancellation& stop) {
        const std::span contents(static_cast<const std::byte*>(bytes.data()), bytes.size());
        const nb::gil_scoped_release unlocked;
        return open_audio_bytes(contents, "The audio",
                                {.channel = channel, .on_warning = listener_of(log), .cancellation = &stop});
      },
      "contents"_a, "channel"_a.none(), "log"_a, "cancellation"_a, nb::keep_alive<0, 1>(), nb::keep_alive<0, 3>(),
      nb::keep_alive<0, 4>());
  // Conversion is disabled, because a converted array would be a temporary that the view outlives.
  module.def(
      "view_samples", [](const Samples& samples) { return view_samples(span_of(samples)); }, "samples"_a.noconvert(),
      nb::keep_alive<0, 1>());

  module.def("is_media_name", is_media_name);

  nb::class_<TimeRange>(module, "TimeRange")
      .def(nb::init<double, double>())
      .def_ro("start", &TimeRange::start)
      .def_ro("end", &TimeRange::end);
  nb::class_<SpeechOptions>(module, "SpeechOptions")
      .def(nb::init<double, std::optional<double>, double, double, double, double, std::optional<double>, bool>(),
           "threshold"_a, "end_threshold"_a.none(), "shortest_speech"_a, "shortest_pause"_a, "longest_speech"_a,
           "margin"_a, "shortest_splitting_pause"_a, "splits_at_longest_pause"_a);
  module.def("find_speech", speech_in, WithoutGil());
}

}  // namespace fluister::python
