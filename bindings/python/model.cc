#include "fluister/model.h"

#include "fluister/devices.h"
#include "fluister/output.h"
#include "fluister/stages.h"
#include "module.h"

namespace fluister::python {
namespace {

void load(Model* model, const std::filesystem::path& path, const std::string& device, bool allows_software, int threads,
          const std::optional<std::string>& precision, nb::handle note, nb::handle warn,
          const Cancellation& cancellation) {
  ModelOptions options = {
      .device = {.name = device, .threads = threads, .helper = installed_helper(), .allows_software = allows_software},
      .on_note = listener_of(note),
      .on_warning = listener_of(warn),
      .cancellation = &cancellation};
  if (precision) options.device.precision = parse_precision(*precision);
  new (model) Model(path, options);
}

// `tell` is called with each segment, with the language probabilities, and with the progress in seconds.
Transcript transcribe(const Model& model, AudioSource& audio, TranscribeOptions options, nb::handle tell,
                      nb::handle note, nb::handle warn, const Cancellation& cancellation) {
  const auto pass_on = [tell](const auto& news) {
    const nb::gil_scoped_acquire lock;
    tell(nb::cast(news, nb::rv_policy::copy));
  };
  options.on_segment = pass_on;
  options.on_language_ranks = pass_on;
  options.on_progress = pass_on;
  options.on_note = listener_of(note);
  options.on_warning = listener_of(warn);
  options.cancellation = &cancellation;
  return model.transcribe(audio, options);
}

std::vector<LanguageProbability> detect_language(const Model& model, const Samples& samples, nb::handle warn) {
  Stages stages(model, listener_of(warn));
  stages.set_samples(span_of(samples));
  stages.encode();
  return stages.detect_language();
}

void add_options(nb::module_& module) {
  nb::class_<TranscribeOptions>(module, "Options")
      .def(nb::init<>())
      .def("validate", [](const TranscribeOptions& options) { validate(options); })
      .def("set_task", [](TranscribeOptions& options, std::string_view task) { options.task = parse_task(task); })
      .def_rw("language", &TranscribeOptions::language)
      .def_rw("language_per_window", &TranscribeOptions::language_per_window)
      .def_rw("clips", &TranscribeOptions::clips)
      .def_rw("prompt", &TranscribeOptions::prompt)
      .def_rw("hotwords", &TranscribeOptions::hotwords)
      .def_rw("prefix", &TranscribeOptions::prefix)
      .def_rw("timestamps", &TranscribeOptions::timestamps)
      .def_rw("word_timestamps", &TranscribeOptions::word_timestamps)
      .def_rw("beam_size", &TranscribeOptions::beam_size)
      .def_rw("best_of", &TranscribeOptions::best_of)
      .def_rw("patience", &TranscribeOptions::patience)
      .def_rw("condition_on_previous_text", &TranscribeOptions::condition_on_previous_text)
      .def_rw("repetition_penalty", &TranscribeOptions::repetition_penalty)
      .def_rw("no_repeat_ngram_size", &TranscribeOptions::no_repeat_ngram_size)
      .def_rw("suppress_non_speech", &TranscribeOptions::suppress_non_speech)
      .def_rw("suppressed_tokens", &TranscribeOptions::suppressed_tokens)
      .def_rw("verbatim", &TranscribeOptions::verbatim)
      .def_rw("speaker_model", &TranscribeOptions::speaker_model)
      .def_rw("speakers", &TranscribeOptions::speakers)
      .def_rw("voice_detection", &TranscribeOptions::voice_detection)
      .def_rw("sequential", &TranscribeOptions::sequential)
      .def_rw("temperatures", &TranscribeOptions::temperatures)
      .def_rw("length_penalty", &TranscribeOptions::length_penalty, nb::for_setter(nb::arg().none()))
      .def_rw("compression_ratio_threshold", &TranscribeOptions::compression_ratio_threshold,
              nb::for_setter(nb::arg().none()))
      .def_rw("log_probability_threshold", &TranscribeOptions::log_probability_threshold,
              nb::for_setter(nb::arg().none()))
      .def_rw("no_speech_threshold", &TranscribeOptions::no_speech_threshold, nb::for_setter(nb::arg().none()));
}

void add_results(nb::module_& module) {
  nb::class_<LanguageProbability>(module, "LanguageProbability")
      .def_ro("code", &LanguageProbability::code)
      .def_ro("probability", &LanguageProbability::probability);
  nb::class_<TimedText>(module, "Word")
      .def_ro("text", &TimedText::text)
      .def_ro("start", &TimedText::start)
      .def_ro("end", &TimedText::end)
      .def_ro("probability", &TimedText::probability);
  nb::class_<Segment>(module, "Segment")
      .def_ro("seek", &Segment::seek)
      .def_ro("start", &Segment::start)
      .def_ro("end", &Segment::end)
      .def_ro("text", &Segment::text)
      .def_ro("tokens", &Segment::tokens)
      .def_ro("temperature", &Segment::temperature)
      .def_ro("average_log_probability", &Segment::average_log_probability)
      .def_ro("compression_ratio", &Segment::compression_ratio)
      .def_ro("no_speech_probability", &Segment::no_speech_probability)
      .def_ro("speaker", &Segment::speaker)
      .def_ro("words", &Segment::words);
  nb::class_<Transcript>(module, "Transcript")
      .def_ro("text", &Transcript::text)
      .def_ro("language", &Transcript::language)
      .def_ro("duration", &Transcript::duration)
      .def_ro("skipped", &Transcript::skipped)
      .def_prop_ro("lost_spans", &Transcript::lost_spans)
      .def("format", [](const Transcript& transcript, std::string_view format) {
        const std::string contents = format_transcript(transcript, parse_output_format(format));
        return nb::bytes(contents.data(), contents.size());
      });
  module.def("is_subtitle_format",
             [](std::string_view format) { return is_subtitle_format(parse_output_format(format)); });
  nb::class_<SpecialTokens>(module, "SpecialTokens")
      .def_ro("end_of_text", &SpecialTokens::end_of_text)
      .def_ro("start_of_transcript", &SpecialTokens::start_of_transcript)
      .def_ro("language_count", &SpecialTokens::language_count)
      .def_ro("translate", &SpecialTokens::translate)
      .def_ro("transcribe", &SpecialTokens::transcribe)
      .def_ro("start_of_lm", &SpecialTokens::start_of_lm)
      .def_ro("start_of_previous", &SpecialTokens::start_of_previous)
      .def_ro("no_speech", &SpecialTokens::no_speech)
      .def_ro("no_timestamps", &SpecialTokens::no_timestamps)
      .def_ro("first_timestamp", &SpecialTokens::first_timestamp);
}

}  // namespace

void add_model(nb::module_& module) {
  add_options(module);
  add_results(module);
  nb::class_<Model>(module, "Model")
      .def("__init__", load, "path"_a, "device"_a, "allows_software"_a, "threads"_a, "precision"_a.none(), "note"_a,
           "warn"_a, "cancellation"_a, WithoutGil())
      .def("transcribe", transcribe, WithoutGil())
      .def("detect_language", detect_language, WithoutGil())
      .def("tokenize", &Model::tokenize)
      // As a `hf_tokenizer`, the model has the one call of the tokenizers package that wyoming-faster-whisper makes.
      .def(
          "encode",
          [](const Model& model, std::string_view text, bool adds_special_tokens) {
            if (adds_special_tokens) throw nb::value_error("hf_tokenizer.encode() needs add_special_tokens=False.");
            return nb::module_::import_("types").attr("SimpleNamespace")("ids"_a = model.tokenize(text));
          },
          "text"_a, "add_special_tokens"_a = true)
      .def("detokenize", [](const Model& model, const std::vector<Token>& tokens) { return model.detokenize(tokens); })
      .def("token_bytes",
           [](const Model& model, Token token) {
             const std::string_view bytes = model.token_bytes(token);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("start_tokens", [](const Model& model, std::string_view language,
                              std::string_view task) { return model.start_tokens(language, parse_task(task)); })
      .def_prop_ro("special_tokens", &Model::special_tokens)
      .def_prop_ro("non_speech_tokens", &Model::non_speech_tokens)
      .def_prop_ro("is_multilingual", [](const Model& model) { return model.info().multilingual; })
      .def_prop_ro("languages", [](const Model& model) { return model.info().languages; })
      .def_prop_ro("batch_windows", [](const Model& model) { return model.info().batch_windows; })
      .def_prop_ro("devices", [](const Model& model) {
        std::vector<std::string> names;
        for (const DeviceInfo& device : model.devices()) names.push_back(device.name);
        return names;
      });
}

}  // namespace fluister::python
