#include "whisper/recovery/policy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "audio/window_reader.h"
#include "base/errors.h"

namespace fluister {
namespace {

// In the order of RecoveryRule.
constexpr auto kRuleNames = std::to_array<std::string_view>(
    {"stop-at-loop", "split-repetition", "continue-at-token-limit", "require-words", "reopen-last-segment",
     "find-skipped-speech", "retry-missed-speech", "drop-hallucination", "drop-unplaced-words", "keep-punctuation",
     "decode-without-timestamps", "align-untimed-text", "retry-without-approximations"});
static_assert(kRuleNames.size() == kRecoveryRuleCount);

}  // namespace

std::string_view name_of(RecoveryRule rule) { return kRuleNames.at(static_cast<std::size_t>(rule)); }

RecoveryRule parse_recovery_rule(std::string_view name) {
  const auto index = std::ranges::find(kRuleNames, name) - kRuleNames.begin();
  if (index == std::ssize(kRuleNames)) {
    fail(ErrorKind::invalid_argument, "Unknown recovery rule '{}'. The rules are: {}.", name,
         fmt::join(kRuleNames, ", "));
  }
  return static_cast<RecoveryRule>(index);
}

RecoveryPolicy RecoveryPolicy::for_recordings(const TranscribeOptions& options) {
  using enum RecoveryRule;
  RecoveryPolicy policy;
  if (options.sequential) {
    // openai/whisper has no approximations, so this rule is needed only if the caller asks for one.
    policy.set(retry_without_approximations, options.padding == Padding::frozen || options.merging == Merging::on);
  } else {
    policy.switches_.set();
    policy.set(stop_at_loop, options.compression_ratio_threshold.has_value());
    policy.set(keep_punctuation, options.grammar.empty());
    // A window that was cut at a pause must be transcribed to its end. Any other can leave its rest to the next.
    const bool is_cut_at_pauses = boundaries_for(options) == Boundaries::at_pauses;
    // These expect words wherever VAD finds speech, but a grammar may have no more words to give.
    for (const RecoveryRule rule : {require_words, find_skipped_speech, retry_missed_speech}) {
      policy.set(rule, is_cut_at_pauses && options.grammar.empty());
    }
    // The words of a translation do not follow the audio closely, and a grammar's may be forced.
    if (options.task == Task::translate || !options.grammar.empty()) policy.distrust_alignment();
  }
  policy.turn_off(options.disabled_recovery_rules);
  return policy;
}

// Live text has no timestamps, and LiveWindow itself decodes missed speech again.
RecoveryPolicy RecoveryPolicy::for_live_audio(const TranscribeOptions& options) {
  using enum RecoveryRule;
  RecoveryPolicy policy;
  for (const RecoveryRule rule : {stop_at_loop, drop_hallucination, retry_without_approximations}) {
    policy.set(rule, true);
  }
  policy.turn_off(options.disabled_recovery_rules);
  return policy;
}

void RecoveryPolicy::distrust_alignment() {
  set(RecoveryRule::find_skipped_speech, false);
  set(RecoveryRule::drop_unplaced_words, false);
}

bool RecoveryPolicy::needs_alignment() const {
  return is_on(RecoveryRule::find_skipped_speech) || is_on(RecoveryRule::drop_unplaced_words);
}

void RecoveryPolicy::turn_off(std::span<const std::string> names) {
  for (const std::string& name : names) set(parse_recovery_rule(name), false);
}

bool RecoveryPolicy::apply(RecoveryRule rule) const {
  if (!is_on(rule)) return false;
  if (counters_ != nullptr) counters_->count_recovery(name_of(rule));
  return true;
}

}  // namespace fluister
