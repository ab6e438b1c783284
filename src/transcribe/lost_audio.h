#pragma once

#include <span>

#include "fluister/transcript.h"

namespace fluister {

// Adds a doubt for each part of the `lost` spans that lies in the `clips`, unless those parts add up to less than half
// a second. No clips mean the whole recording. A decoder fills a lost span with silence, which VAD then skips, so this
// also takes the lost time in the `skipped` spans off `transcript.skipped`.
void report_lost_audio(std::span<const TimeRange> lost, std::span<const TimeRange> clips,
                       std::span<const TimeRange> skipped, Transcript& transcript);

}  // namespace fluister
