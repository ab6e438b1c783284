#include "decoding_flags.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "flag_values.h"

namespace fluister::whisper_cpp {
namespace {

void add_unused_flags(Flags& flags) {
  flags.add_unused("-p --processors", "N", "windows are already batched over all threads; raise --threads instead");
  flags.add_unused("-ac --audio-ctx", "N", "short audio is already encoded faster, if the model allows it");
  flags.add_unused("-et --entropy-thold", "X", "repetition is detected during decoding");
  flags.add_unused("-wt --word-thold", "X", "token times come from alignment");
  flags.add_unused("-oved --ov-e-device", "NAME", "the fastest device is chosen automatically");
  flags.add_unused("-debug --debug-mode", "", "there is no debug output");
  flags.add_unused("-vm --vad-model", "FILE", "the VAD model is built in");
  for (const char* names :
       {"-vt --vad-threshold", "-vspd --vad-min-speech-duration-ms", "-vsd --vad-min-silence-duration-ms",
        "-vmsd --vad-max-speech-duration-s", "-vp --vad-speech-pad-ms", "-vo --vad-samples-overlap"}) {
    flags.add_unused(names, "X", "VAD only skips long silences");
  }
}

void check_dtw_preset(const std::string& name) {
  constexpr std::array kPresets = {"tiny",   "tiny.en",   "base",     "base.en",  "small",    "small.en",
                                   "medium", "medium.en", "large.v1", "large.v2", "large.v3", "large.v3.turbo"};
  if (std::find(kPresets.begin(), kPresets.end(), name) == kPresets.end())
    throw Exit(kExitModel, fmt::format("unknown DTW preset '{}'", name));
  if (name == "large.v1") warn("large-v1 cannot be told apart from large-v2, so large-v2's alignment heads are used");
}

}  // namespace

void add_decoding_flags(Flags& flags, DecodingSettings& settings, EngineSettings& engine) {
  flags.add("-l --language", "spoken language, or auto", settings.language);
  flags.add("-dl --detect-language", "stop after detecting the language", settings.detect_language);
  flags.add("-tr --translate", "translate into English", settings.translate);
  flags.add("-ot --offset-t", "time to start at, in milliseconds", settings.offset);
  flags.add("-d --duration", "milliseconds to transcribe; 0 is all", settings.duration);
  flags.add("-bs --beam-size", "beam size", settings.beam_size);
  flags.add("-bo --best-of", "candidates to sample at a temperature above 0", settings.best_of);
  flags.add("-tp --temperature", "initial sampling temperature", settings.temperature);
  flags.add("-tpi --temperature-inc", "temperature increase for each fallback", settings.increment);
  flags.add("-nf --no-fallback", "do not retry at a higher temperature", settings.no_fallback);
  flags.add("-lpt --logprob-thold", "retry if the mean log probability is below this", settings.log_probability);
  flags.add("-nth --no-speech-thold", "skip a low-probability window if its no-speech probability is above this",
            settings.no_speech);
  flags.add("-nt --no-timestamps", "decode and print without timestamps", settings.no_timestamps);
  flags.add("--prompt", "initial prompt", settings.prompt);
  flags.add("--carry-initial-prompt", "give the prompt to every window", settings.carry_prompt);
  flags.add("-mc --max-context", "maximum tokens of prompt and previous text; -1 is as many as fit",
            settings.max_context);
  flags.add("-sns --suppress-nst", "suppress non-speech tokens, such as annotations and music notes",
            settings.suppress_non_speech);
  flags.add("-tdrz --tinydiarize", "mark speaker turns, with a tdrz model", settings.speaker_turns);
  flags.add("--vad", "use voice activity detection (VAD); on by default in fluister", settings.vad);
  flags.add("--no-vad", "turn off VAD and decode silences too (fluister's own flag)", settings.no_vad);
  flags.add("-dev --device", "the number of a Vulkan GPU; 0 leaves the choice to fluister", engine.gpu);
  flags.add("-on --offset-n", "offset added to SubRip cue numbers", settings.first_cue_offset);
  flags.add("-ml --max-len", "maximum characters in a segment; 0 is no limit", settings.max_length);
  flags.add("-sow --split-on-word", "split segments between words instead of tokens", settings.split_on_word);
  flags.add("-di --diarize", "label segments by the louder channel", settings.diarize);
  flags.add("-dtw --dtw", "compute token times (t_dtw); takes a model name such as base.en", settings.dtw);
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
