#pragma once

#include <optional>
#include <string>

#include "fluister/transcript.h"

namespace fluister::cli {

// Such as "10:00 of audio in 20.0 s, 30.0x real time", or its first part alone.
std::string describe_work(double audio_seconds, std::optional<double> seconds_taken);

// The same, what voice detection skipped if that is worth knowing, what is doubtful, and what was lost.
std::string summarize(const Transcript& transcript, std::optional<double> seconds_taken);

}  // namespace fluister::cli
