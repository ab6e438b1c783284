#include "whisper/model_description.h"

#include "base/errors.h"
#include "fluister/languages.h"

namespace fluister {

int ModelDescription::language_number(std::string_view code_or_name) const {
  const int language = find_language(code_or_name);
  if (!tokenizer.multilingual() && language != find_language("en")) {
    fail(ErrorKind::invalid_argument, "This model knows only English. For {}, use one without '.en' in its name.",
         language_name(language));
  }
  if (language >= tokenizer.special().language_count) {
    fail(ErrorKind::invalid_argument, "This model does not know {}. Use large-v3 or turbo.", language_name(language));
  }
  return language;
}

std::vector<Token> ModelDescription::start_tokens(int language, Task task) const {
  const SpecialTokens& special = tokenizer.special();
  if (tokenizer.multilingual()) {
    return {special.start_of_transcript, special.first_language + language,
            task == Task::translate ? special.translate : special.transcribe};
  }
  if (task == Task::translate) {
    fail(ErrorKind::invalid_argument,
         "This model knows only English and cannot translate. Use one without '.en' in its name.");
  }
  return {special.start_of_transcript};
}

}  // namespace fluister
