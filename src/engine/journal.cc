#include "engine/journal.h"

#include <fmt/core.h>

#include <cerrno>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/checksum.h"
#include "base/errors.h"
#include "engine/dispatcher.h"

namespace fluister {
namespace {

using Json = nlohmann::json;

// Raise it with any change to a record, or to what a window's order leads to.
constexpr int kJournalVersion = 3;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// The options that reach a window by other ways than its order.
Json search_options(const TranscribeOptions& options) {
  return Json::array({options.task,
                      options.timestamps,
                      options.word_timestamps,
                      options.speaker_turns,
                      options.beam_size,
                      options.best_of,
                      options.patience,
                      or_null(options.length_penalty),
                      options.repetition_penalty,
                      options.no_repeat_ngram_size,
                      options.suppress_non_speech,
                      options.suppressed_tokens,
                      options.suppressed_pattern,
                      options.grammar,
                      options.grammar_rule,
                      options.grammar_penalty,
                      options.sequential,
                      options.temperatures,
                      or_null(options.compression_ratio_threshold),
                      or_null(options.log_probability_threshold),
                      or_null(options.no_speech_threshold)});
}

template <typename Record, typename Visit>
void for_each_field(Record& record, const Visit& visit) {
  auto& result = record.result;
  auto& attempt = result.attempt;
  std::apply(
      [&](auto&... fields) { (visit(fields), ...); },
      std::tie(attempt.tokens, attempt.probabilities, attempt.ending, attempt.average_log_probability,
               attempt.no_speech_probability, attempt.temperature, attempt.compression_ratio, result.token_frames,
               result.language, result.language_probability, result.is_suspect, result.wants_halves,
               result.refused_timestamps, record.placement.encode, record.placement.decode));
}

}  // namespace

Journal::Journal(const LoadedModel& model, const TranscribeOptions& options)
    : options_(options), enabled_(!options.journal.empty()) {
  if (!enabled_) return;
  const Json facts = Json::array(
      {FLUISTER_VERSION, kJournalVersion, model.dispatcher->status().decoder.precision, search_options(options)});
  salt_ = checksum(facts.dump(-1, ' ', false, Json::error_handler_t::replace), model.dispatcher->model_fingerprint());

  std::ifstream file(options.journal, std::ios::binary);
  for (std::string line; std::getline(file, line);) {
    const std::size_t start = line.find('[');
    std::uint64_t key = 0;
    std::uint64_t sum = 0;
    std::istringstream(line.substr(0, start)) >> key >> sum;
    if (start != std::string::npos && checksum(line.substr(start), key) == sum) known_[key] = line.substr(start);
  }
}

std::uint64_t Journal::key_of(const WindowOrder& order) const {
  if (!enabled_) return 0;
  const WindowRules& rules = order.rules;
  const Json facts = Json::array({order.previous, or_null(order.language), rules.whole_until, rules.needs_words,
                                  rules.prefix, order.on_repetition, order.speech, order.single_attempt,
                                  order.frozen_padding, order.merges_frames, order.prunes_beams, order.seed});
  return checksum(facts.dump(), checksum(std::as_bytes(order.mel.values()), salt_));
}

std::optional<Journal::Record> Journal::find(std::uint64_t key) const {
  const auto line = known_.find(key);
  if (line == known_.end()) return std::nullopt;
  const Json fields = Json::parse(line->second);
  Record record;
  std::size_t index = 0;
  for_each_field(record, [&](auto& field) { fields.at(index++).get_to(field); });
  return record;
}

void Journal::add(std::uint64_t key, const Record& record) {
  if (!enabled_ || file_.fail()) return;
  Json fields;
  for_each_field(record, [&](const auto& field) { fields.push_back(field); });
  const std::string text = fields.dump();
  // The line break comes first, to end a line that an earlier run left torn.
  unwritten_ += fmt::format("\n{} {} {}", key, checksum(text, key), text);
}

void Journal::flush() {
  if (unwritten_.empty()) return;
  if (!file_.is_open()) file_.open(options_.journal, std::ios::binary | std::ios::app);
  file_ << std::exchange(unwritten_, {}) << std::flush;
  if (file_.fail()) {
    say(options_.on_warning, "Cannot write {}: {}. Work from here on cannot be resumed.", options_.journal.string(),
        std::generic_category().message(errno));
  }
}

}  // namespace fluister
