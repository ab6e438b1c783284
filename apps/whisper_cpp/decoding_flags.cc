#include "decoding_flags.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "flag_values.h"

namespace fluister::whisper_cpp {
namespace {

void add_unused_flags(Flags& flags) {
  flags.add_unused("-p --processors", "N", "all threads share the windows already; raise --threads instead");
  flags.add_unused("-ac --audio-ctx", "N", "short audio takes less time already, where the model allows it");
  flags.add_unused("-et --entropy-thold", "X", "loops are caught as they form");
  flags.add_unused("-wt --word-thold", "X", "token times come from alignment");
  flags.add_unused("-oved --ov-e-device", "NAME", "the device is chosen by timing");
  flags.add_unused("-debug --debug-mode", "", "there is no debug output");
  flags.add_unused("-vm --vad-model", "FILE", "the voice detector is built in");
  for (const char* names :
       {"-vt --vad-threshold", "-vspd --vad-min-speech-duration-ms", "-vsd --vad-min-silence-duration-ms",
        "-vmsd --vad-max-speech-duration-s", "-vp --vad-speech-pad-ms", "-vo --vad-samples-overlap"}) {
    flags.add_unused(names, "X", "the voice detector only skips long silences");
  }
}

void check_dtw_preset(const std::string& name) {
  constexpr std::array kPresets = {"tiny",   "tiny.en",   "base",     "base.en",  "small",    "small.en",
                                   "medium", "medium.en", "large.v1", "large.v2", "large.v3", "large.v3.turbo"};
  if (std::find(kPresets.begin(), kPresets.end(), name) == kPresets.end())
    throw Exit(kExitModel, fmt::format("unknown DTW preset '{}'", name));
  if (name == "large.v1") warn("a large-v1 file looks like large-v2, whose alignment heads are used");
}

}  // namespace

void add_decoding_flags(Flags& flags, DecodingSettings& settings, EngineSettings& engine) {
  flags.add("-l --language", "spoken language, or auto", settings.language);
  flags.add("-dl --detect-language", "stop after detecting the language", settings.detect_language);
  flags.add("-tr --translate", "translate into English", settings.translate);
  flags.add("-ot --offset-t", "start, in milliseconds", settings.offset);
  flags.add("-d --duration", "milliseconds to transcribe; 0 is all", settings.duration);
  flags.add("-bs --beam-size", "beams", settings.beam_size);
  flags.add("-bo --best-of", "samples at a higher temperature", settings.best_of);
  flags.add("-tp --temperature", "of the first try", settings.temperature);
  flags.add("-tpi --temperature-inc", "for each further try", settings.increment);
  flags.add("-nf --no-fallback", "no further tries", settings.no_fallback);
  flags.add("-lpt --logprob-thold", "try again below this", settings.log_probability);
  flags.add("-nth --no-speech-thold", "skip an improbable window above this", settings.no_speech);
  flags.add("-nt --no-timestamps", "decode and print without times", settings.no_timestamps);
  flags.add("--prompt", "text taken to precede the audio", settings.prompt);
  flags.add("--carry-initial-prompt", "tell every window of the prompt", settings.carry_prompt);
  flags.add("-mc --max-context", "tokens of prompt and previous text; -1 is all that fit", settings.max_context);
  flags.add("-sns --suppress-nst", "forbid the tokens of annotations and music notes", settings.suppress_non_speech);
  flags.add("-tdrz --tinydiarize", "mark speaker turns, with a tdrz model", settings.speaker_turns);
  flags.add("--vad", "voice detection, which is on by default here", settings.vad);
  flags.add("--no-vad", "listen to silences too (fluister's own flag)", settings.no_vad);
  flags.add("-dev --device", "the number of a Vulkan GPU; 0 leaves the choice to fluister", engine.gpu);
  flags.add("-on --offset-n", "added to SubRip's cue numbers", settings.first_cue_offset);
  flags.add("-ml --max-len", "characters in a segment; 0 is any number", settings.max_length);
  flags.add("-sow --split-on-word", "cut those between words, not tokens", settings.split_on_word);
  flags.add("-di --diarize", "label segments by the louder channel", settings.diarize);
  flags.add("-dtw --dtw", "fill t_dtw; a model's name, such as base.en", settings.dtw);
  flags.add("-ps --print-special", "print special tokens", settings.print_special);
  add_unused_flags(flags);
}

void settle_decoding_flags(DecodingSettings& settings) {
  if (settings.diarize && settings.speaker_turns) throw Exit(1, "cannot use both --diarize and --tinydiarize");
  std::string& language = settings.language;
  language = settings.detect_language ? "auto" : cli::lower_case(language);
  if (language != "auto")
    or_exit(1, fmt::format("unknown language '{}'", language), [&] { return find_language_code(language); });
  if (!settings.dtw.empty()) check_dtw_preset(settings.dtw);
  const char* chosen_device = std::getenv("WHISPER_ARG_DEVICE");
  if (chosen_device != nullptr && std::string_view(chosen_device) != "0")
    warn("WHISPER_ARG_DEVICE has no effect: use --device");
}

}  // namespace fluister::whisper_cpp
