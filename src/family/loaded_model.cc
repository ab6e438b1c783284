#include "family/loaded_model.h"

#include <utility>

#include "base/errors.h"

namespace fluister {
namespace {

// Options that only matter together with one of these are not listed.
void refuse_whisper_search(const TranscribeOptions& options) {
  const TranscribeOptions usual;
  const std::pair<bool, const char*> uses[] = {
      {options.beam_size != 1 && options.beam_size != usual.beam_size, "a beam size"},
      {options.temperatures.front() > 0, "a temperature above 0"},
      {options.repetition_penalty != 1 || options.no_repeat_ngram_size != 0, "a limit on repetition"},
      {!options.suppressed_tokens.empty() || !options.suppressed_pattern.empty(), "tokens to suppress"},
      {!options.grammar.empty(), "a grammar"},
      {options.padding == Padding::frozen || options.merging == Merging::on, "frozen padding or merging"},
      {!options.disabled_recovery_rules.empty(), "recovery rules to turn off"},
  };
  for (const auto& [is_used, what] : uses) {
    if (is_used)
      fail(ErrorKind::invalid_argument,
           "This model does not take {}. Leave that out, or use a Whisper model such as small.", what);
  }
  if (options.speaker_turns)
    fail(ErrorKind::invalid_argument,
         "This model marks no speaker turns. Use a tinydiarize model such as small.en-tdrz.");
}

}  // namespace

std::optional<int> check_options(const LoadedModel& model, const TranscribeOptions& options) {
  const Capabilities capabilities = model.capabilities();
  if (!options.language.empty() && !capabilities.takes_language) {
    fail(ErrorKind::invalid_argument, "This model cannot be told the language. Leave it out, or use a Whisper model.");
  }
  const std::optional<int> language =
      options.language.empty() ? capabilities.only_language : model.language_number(options.language);
  if (options.task == Task::translate && !capabilities.translates) {
    fail(ErrorKind::invalid_argument,
         "This model cannot translate. Use a Whisper model without '.en' in its name, such as small.");
  }
  if ((!options.prompt.empty() || !options.prefix.empty()) && !capabilities.takes_prompt) {
    fail(ErrorKind::invalid_argument, "This model takes no prompt or prefix. {}, or use a Whisper model such as small.",
         capabilities.takes_hotwords ? "Give names and terms as hotwords" : "Leave them out");
  }
  if (!options.hotwords.empty() && !capabilities.takes_hotwords) {
    fail(ErrorKind::invalid_argument, "This model takes no hotwords. Leave them out, or use a Whisper model.");
  }
  if (!capabilities.has_whisper_search) refuse_whisper_search(options);
  return language;
}

}  // namespace fluister
