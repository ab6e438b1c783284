#include "fluister/languages.h"
#include "handles.h"
#include "whisper_cpp_adapter/model_numbers.h"

using namespace fluister;
using namespace fluister::whisper_cpp;

namespace {

template <typename Value>
int fact(whisper_context* context, Value ModelInfo::*field) {
  return or_else(0, [&] { return static_cast<int>(required(context, "context").model.info().*field); });
}

whisper_token special(whisper_context* context, Token SpecialTokens::*field) {
  return or_else(-1, [&] { return required(context, "context").model.special_tokens().*field; });
}

}  // namespace

int whisper_n_vocab(whisper_context* context) { return fact(context, &ModelInfo::vocabulary_size); }
int whisper_n_text_ctx(whisper_context* context) { return fact(context, &ModelInfo::decoder_positions); }
int whisper_n_audio_ctx(whisper_context* context) { return fact(context, &ModelInfo::encoder_positions); }
int whisper_is_multilingual(whisper_context* context) { return fact(context, &ModelInfo::multilingual); }
int whisper_model_n_vocab(whisper_context* context) { return whisper_n_vocab(context); }
int whisper_model_n_mels(whisper_context* context) { return fact(context, &ModelInfo::mel_bins); }
int whisper_model_n_audio_ctx(whisper_context* context) { return whisper_n_audio_ctx(context); }
int whisper_model_n_audio_state(whisper_context* context) { return fact(context, &ModelInfo::width); }
int whisper_model_n_audio_head(whisper_context* context) { return fact(context, &ModelInfo::heads); }
int whisper_model_n_audio_layer(whisper_context* context) { return fact(context, &ModelInfo::encoder_layers); }
int whisper_model_n_text_ctx(whisper_context* context) { return whisper_n_text_ctx(context); }
int whisper_model_n_text_state(whisper_context* context) { return fact(context, &ModelInfo::width); }
int whisper_model_n_text_head(whisper_context* context) { return fact(context, &ModelInfo::heads); }
int whisper_model_n_text_layer(whisper_context* context) { return fact(context, &ModelInfo::decoder_layers); }

int whisper_model_ftype(whisper_context* context) {
  return or_else(-1, [&] { return file_type_of(required(context, "context").model.info().format).value_or(-1); });
}

int whisper_model_type(whisper_context* context) { return size_number_of(whisper_model_n_audio_layer(context)); }

const char* whisper_model_type_readable(whisper_context* context) {
  return kModelSizes[whisper_model_type(context)].name;
}

whisper_token whisper_token_eot(whisper_context* context) { return special(context, &SpecialTokens::end_of_text); }
whisper_token whisper_token_sot(whisper_context* context) {
  return special(context, &SpecialTokens::start_of_transcript);
}
whisper_token whisper_token_solm(whisper_context* context) { return special(context, &SpecialTokens::start_of_lm); }
whisper_token whisper_token_prev(whisper_context* context) {
  return special(context, &SpecialTokens::start_of_previous);
}
whisper_token whisper_token_nosp(whisper_context* context) { return special(context, &SpecialTokens::no_speech); }
whisper_token whisper_token_not(whisper_context* context) { return special(context, &SpecialTokens::no_timestamps); }
whisper_token whisper_token_beg(whisper_context* context) { return special(context, &SpecialTokens::first_timestamp); }
whisper_token whisper_token_translate(whisper_context* context) { return special(context, &SpecialTokens::translate); }
whisper_token whisper_token_transcribe(whisper_context* context) {
  return special(context, &SpecialTokens::transcribe);
}
whisper_token whisper_token_lang(whisper_context* context, int language) {
  return special(context, &SpecialTokens::first_language) + language;
}

const char* whisper_token_to_str(whisper_context* context, whisper_token token) {
  return or_else("", [&] {
    const std::vector<std::string>& texts = required(context, "context").token_texts;
    if (token < 0 || token >= std::ssize(texts)) refuse(fmt::format("There is no token {}.", token));
    return texts[token].c_str();
  });
}

int whisper_token_count(whisper_context* context, const char* text) {
  return or_else(-1, [&] {
    return static_cast<int>(required(context, "context").model.tokenize(&required(text, "text")).size());
  });
}

int whisper_tokenize(whisper_context* context, const char* text, whisper_token* tokens, int room) {
  return or_else(-1, [&] {
    const std::vector<Token> all = required(context, "context").model.tokenize(&required(text, "text"));
    const int count = static_cast<int>(all.size());
    if (count > room) return -count;
    if (count > 0) std::copy(all.begin(), all.end(), &required(tokens, "room for the tokens"));
    return count;
  });
}

int whisper_lang_max_id() { return kLanguageCount - 1; }

int whisper_lang_id(const char* code_or_name) {
  return or_else(-1, [&] { return find_language(&required(code_or_name, "language")); });
}

const char* whisper_lang_str(int language) {
  return or_else<const char*>(nullptr, [&] { return language_code(language).data(); });
}

const char* whisper_lang_str_full(int language) {
  return or_else<const char*>(nullptr, [&] { return language_name(language).data(); });
}
