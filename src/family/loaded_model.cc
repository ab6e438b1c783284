#include "family/loaded_model.h"

#include "base/errors.h"

namespace fluister {

std::optional<int> check_options(const LoadedModel& model, const TranscribeOptions& options) {
  const Capabilities capabilities = model.capabilities();
  if (!options.language.empty() && !capabilities.takes_language) {
    fail(ErrorKind::invalid_argument, "This model cannot be told the language. Leave it out, or use a Whisper model.");
  }
  const std::optional<int> language =
      options.language.empty() ? capabilities.only_language : model.language_number(options.language);
  if (options.task == Task::translate && !capabilities.translates) {
    fail(ErrorKind::invalid_argument, "This model cannot translate. Use a Whisper model without '.en' in its name.");
  }
  const bool has_prompt = !options.prompt.empty() || !options.hotwords.empty() || !options.prefix.empty();
  if (has_prompt && !capabilities.takes_prompt) {
    fail(ErrorKind::invalid_argument,
         "This model takes no prompt, hotwords or prefix. Leave them out, or use a Whisper model.");
  }
  return language;
}

}  // namespace fluister
