#pragma once

#include <span>

#include "output/cues.h"

namespace fluister {

// How much earlier or later than its first word a cue may start, in milliseconds.
inline constexpr std::int64_t kMaxCueShift = 500;

// Sets when each cue is shown. `cues` are those of one track and channel, in order. None ends after `limit`, unless its
// words do.
//
// A cue that is too short or too fast is first held into the free time after it. One that is still too short starts
// earlier, and then takes time from its neighbours, as far as they can spare it. A gap of under half a second would
// flicker, so it is closed down to the minimum.
void time_cues(std::span<Cue> cues, const SubtitleOptions& options, std::int64_t limit);

}  // namespace fluister
