#pragma once

#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"

// Rules for the last segment of a request.
//
// Whisper says where the next window should start through its last tokens. After a lone closing timestamp, no speech
// follows. After a segment that is opened and not closed, the next window starts with that segment, and its words so
// far are discarded. These rules correct that signal, by adding or removing a timestamp token, so that
// split_at_timestamps() stays openai/whisper's own parser.
namespace fluister {

// The frame before which a newly opened segment must get words, as in WindowRules. Whisper leaves out a segment that
// it believes to be cut off. But in a window that was cut at a pause it is not, and no later window would cover it.
int frame_before_which_words_are_required(const RuleContext& context);

// Text that ran into the token limit just after a closing timestamp would say that no speech follows. This opens
// another segment there.
void continue_at_token_limit(Attempt& attempt, const RuleContext& context);

// An open-ended window can end within a word, and the model often closes the segment there all the same, with words
// that it guessed. This removes that closing timestamp.
void reopen_last_segment(Attempt& attempt, const RuleContext& context);

}  // namespace fluister
