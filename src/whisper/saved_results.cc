#include "whisper/saved_results.h"

#include <nlohmann/json.hpp>
#include <tuple>

#include "base/checksum.h"

// A member that is missing from a key would make --resume reuse a wrong result. So each struct is taken apart with a
// structured binding, which stops compiling when the struct gains a member.
namespace fluister {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameRange, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Passage, frames, language)

namespace {

using Json = nlohmann::json;

// Raise it with any change to the saved fields, or to the result that a request leads to.
constexpr int kJournalVersion = 6;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// The options that are left out either do not affect a result, or reach it only through its request or the recovery
// policy.
Json search_options(const TranscribeOptions& options) {
  const auto& [language, language_per_window, task, clips, prompt, hotwords, prefix, max_context_tokens, timestamps,
               word_timestamps, speaker_turns, beam_size, best_of, patience, length_penalty, condition_on_previous_text,
               repetition_penalty, no_repeat_ngram_size, suppress_non_speech, suppressed_tokens, suppressed_pattern,
               grammar, grammar_rule, grammar_penalty, sequential, voice_detection, stretch_windows, padding, merging,
               beam_pruning, temperatures, compression_ratio_threshold, log_probability_threshold, no_speech_threshold,
               disabled_recovery_rules, journal, on_language, on_language_ranks, on_tick, on_segment, on_progress,
               on_note, on_warning, cancellation, verbatim, first_text_soon, speaker_model, speakers] = options;
  // These choose the script of Chinese.
  return Json::array({language,
                      prompt,
                      hotwords,
                      prefix,
                      sequential,
                      task,
                      timestamps,
                      word_timestamps,
                      speaker_turns,
                      beam_size,
                      best_of,
                      patience,
                      or_null(length_penalty),
                      repetition_penalty,
                      no_repeat_ngram_size,
                      suppress_non_speech,
                      suppressed_tokens,
                      suppressed_pattern,
                      grammar,
                      grammar_rule,
                      grammar_penalty,
                      temperatures,
                      or_null(compression_ratio_threshold),
                      or_null(log_probability_threshold),
                      or_null(no_speech_threshold)});
}

// The last two members of the result only count work, which a resumed run does not do.
template <typename Saved, typename Visit>
void for_each_field(Saved& saved, const Visit& visit) {
  auto& [attempt, token_frames, survey, unplaced, needs_split, decoded_without_timestamps,
         retried_without_approximations, temperature_retries] = saved.result;
  auto& [guess, passages, singing, instrumental] = survey;
  std::apply([&](auto&... fields) { (visit(fields), ...); },
             std::tie(attempt.tokens, attempt.probabilities, attempt.ending, attempt.average_log_probability,
                      attempt.no_speech_probability, attempt.temperature, attempt.compression_ratio, token_frames,
                      guess.language, guess.probability, passages, singing, instrumental, unplaced, needs_split,
                      decoded_without_timestamps, saved.placement.encode, saved.placement.decode));
}

}  // namespace

std::uint64_t hash_settings(std::uint64_t model_fingerprint, Precision precision, const DecodeSettings& settings) {
  const Json facts = Json::array({FLUISTER_VERSION, kJournalVersion, precision, search_options(settings.options),
                                  settings.recovery.switches().to_string()});
  return checksum(facts.dump(-1, ' ', false, Json::error_handler_t::replace), model_fingerprint);
}

std::uint64_t journal_key(const DecodeRequest& request, std::uint64_t settings_hash) {
  const auto& [settings, kind, mel, speech, is_open_ended, prompt, prefix, committed, language, approximations, seed] =
      request;
  const auto& [prompt_tokens, prompt_language, without_text] = prompt;
  const auto& [given, expected, finds_changes] = language;
  const auto& [frozen_padding, merging, beam_pruning, silent_padding] = approximations;
  const Json facts = Json::array({kind, speech, is_open_ended, prompt_tokens, or_null(prompt_language), without_text,
                                  prefix, committed, or_null(given), or_null(expected), finds_changes, frozen_padding,
                                  merging, beam_pruning, silent_padding, seed});
  return checksum(facts.dump(), checksum(std::as_bytes(mel.values()), settings_hash));
}

std::string serialize(const SavedResult& saved) {
  Json fields;
  for_each_field(saved, [&](const auto& field) { fields.push_back(field); });
  return fields.dump();
}

SavedResult parse_saved_result(const std::string& text) {
  const Json fields = Json::parse(text);
  SavedResult saved;
  std::size_t index = 0;
  for_each_field(saved, [&](auto& field) { fields.at(index++).get_to(field); });
  return saved;
}

}  // namespace fluister
