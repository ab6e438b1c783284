#include "full_params.h"

#include <algorithm>
#include <cmath>
#include <thread>

namespace fluister::whisper_cpp {
namespace {

void warn_once(whisper_state& state, const std::string& warning) {
  if (state.warnings.insert(warning).second) log_warning(warning);
}

void warn_of_unused(const whisper_full_params& params, const Model& model, whisper_state& state) {
  const whisper_full_params usual = whisper_full_default_params(params.strategy);
  for (const auto& [name, is_changed] : {std::pair{"max_tokens", params.max_tokens > 0},
                                         {"audio_ctx", params.audio_ctx > 0},
                                         {"debug_mode", params.debug_mode},
                                         {"suppress_blank", !params.suppress_blank},
                                         {"max_initial_ts", params.max_initial_ts != usual.max_initial_ts},
                                         {"entropy_thold", params.entropy_thold != usual.entropy_thold},
                                         {"thold_pt", params.thold_pt != usual.thold_pt},
                                         {"thold_ptsum", params.thold_ptsum != usual.thold_ptsum}}) {
    if (is_changed) warn_once(state, fmt::format("{} has no effect in fluister.", name));
  }
  const int threads = model.decode_device().threads;
  if (params.n_threads != usual.n_threads && params.n_threads != threads) {
    warn_once(state, fmt::format("n_threads has no effect: the model was loaded with {}, one for each core.", threads));
  }
}

std::string rule_in_gbnf(const whisper_grammar_element* element) {
  std::string text;
  for (; element->type != WHISPER_GRETYPE_END; ++element) {
    const whisper_gretype type = element->type;
    if (type == WHISPER_GRETYPE_ALT || type == WHISPER_GRETYPE_RULE_REF) {
      text += type == WHISPER_GRETYPE_ALT ? " |" : fmt::format(" rule{}", element->value);
      continue;
    }
    const char* before = type == WHISPER_GRETYPE_CHAR             ? " ["
                         : type == WHISPER_GRETYPE_CHAR_NOT       ? " [^"
                         : type == WHISPER_GRETYPE_CHAR_RNG_UPPER ? "-"
                                                                  : "";
    const bool goes_on =
        element[1].type == WHISPER_GRETYPE_CHAR_RNG_UPPER || element[1].type == WHISPER_GRETYPE_CHAR_ALT;
    text += fmt::format("{}\\U{:08x}{}", before, element->value, goes_on ? "" : "]");
  }
  return text;
}

void add_grammar(const whisper_full_params& params, TranscribeOptions& options) {
  if (params.grammar_rules == nullptr) return;
  for (std::size_t rule = 0; rule < params.n_grammar_rules; ++rule) {
    // The empty strings keep a rule on its own line even if its first or last alternative is empty.
    options.grammar += fmt::format("rule{} ::= \"\"{} \"\"\n", rule,
                                   rule_in_gbnf(&required(params.grammar_rules[rule], "grammar's rule")));
  }
  options.grammar_rule = fmt::format("rule{}", params.i_start_rule);
  options.grammar_penalty = params.grammar_penalty;
}

void add_prompt(const whisper_full_params& params, const Model& model, const whisper_state& state,
                TranscribeOptions& options) {
  std::string given = params.initial_prompt != nullptr ? params.initial_prompt : "";
  if (params.prompt_tokens != nullptr)
    given = model.detokenize(span_of(params.prompt_tokens, params.prompt_n_tokens, "prompt"));
  (params.carry_initial_prompt ? options.hotwords : options.prompt) = given;
  if (!params.no_context) options.prompt += model.detokenize(state.earlier_text);
  options.max_context_tokens = std::max(params.n_max_text_ctx, 0);
}

}  // namespace

TranscribeOptions options_of(const whisper_full_params& params, const whisper_context& context, whisper_state& state) {
  if (params.logits_filter_callback != nullptr) {
    refuse("fluister does not support logits_filter_callback. Use suppress_regex or a grammar.");
  }
  const Model& model = context.model;
  warn_of_unused(params, model, state);
  const bool has_beams = params.strategy == WHISPER_SAMPLING_BEAM_SEARCH;
  TranscribeOptions options = {
      .task = params.translate ? Task::translate : Task::transcribe,
      .timestamps = !params.no_timestamps,
      .word_timestamps = params.token_timestamps || context.wants_dtw_times,
      .speaker_turns = params.tdrz_enable,
      .beam_size = has_beams ? std::max(params.beam_search.beam_size, 1) : 1,
      .best_of = std::max(params.greedy.best_of, 1),
      .patience = params.beam_search.patience > 0 ? params.beam_search.patience : 1,
      .suppress_non_speech = params.suppress_nst,
      .suppressed_pattern = params.suppress_regex != nullptr ? params.suppress_regex : "",
      .temperatures = rising_temperatures(params.temperature, std::max(params.temperature_inc, 0.0f)),
      .log_probability_threshold = params.logprob_thold,
      .no_speech_threshold = std::min(params.no_speech_thold, 1.0f)};
  if (params.length_penalty > 0) options.length_penalty = params.length_penalty;
  if (params.language != nullptr && params.language != std::string_view("auto") && !params.detect_language) {
    options.language = params.language;
  }
  if (!model.info().multilingual) {
    if (params.translate || (!options.language.empty() && options.language != "en")) {
      warn_once(state, "This model knows only English, so language and translate have no effect.");
    }
    options.language = "en";
    options.task = Task::transcribe;
  }
  if (params.offset_ms != 0 || params.duration_ms != 0) {
    const double start = params.offset_ms / 1000.0;
    options.clips = {{start, params.duration_ms == 0 ? HUGE_VAL : start + params.duration_ms / 1000.0}};
  }
  add_prompt(params, model, state, options);
  add_grammar(params, options);
  return options;
}

}  // namespace fluister::whisper_cpp

whisper_full_params whisper_full_default_params(whisper_sampling_strategy strategy) {
  const bool has_beams = strategy == WHISPER_SAMPLING_BEAM_SEARCH;
  return {.strategy = strategy,
          .n_threads = std::min(4, static_cast<int>(std::thread::hardware_concurrency())),
          .n_max_text_ctx = 16384,
          .no_context = true,
          .print_progress = true,
          .print_timestamps = true,
          .thold_pt = 0.01f,
          .thold_ptsum = 0.01f,
          .language = "en",
          .suppress_blank = true,
          .max_initial_ts = 1,
          .length_penalty = -1,
          .temperature_inc = 0.2f,
          .entropy_thold = 2.4f,
          .logprob_thold = -1,
          .no_speech_thold = 0.6f,
          .greedy = {has_beams ? -1 : 5},
          .beam_search = {has_beams ? 5 : -1, -1},
          .grammar_penalty = 100,
          .vad_params = whisper_vad_default_params()};
}

whisper_full_params* whisper_full_default_params_by_ref(whisper_sampling_strategy strategy) {
  return new (std::nothrow) whisper_full_params(whisper_full_default_params(strategy));
}

void whisper_free_params(whisper_full_params* params) { delete params; }
