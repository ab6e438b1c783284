#pragma once

#include <optional>
#include <string>

#include "fluister/transcript.h"

namespace fluister::cli {

// Returns text such as "10:00 of audio in 20.0 s, 30.0x real time". Without `seconds_taken`, only "10:00 of audio".
std::string describe_work(double audio_seconds, std::optional<double> seconds_taken);

// Returns describe_work(), followed by the time that VAD skipped if it is significant, the doubtful spans, and the
// audio that could not be read.
std::string summarize(const Transcript& transcript, std::optional<double> seconds_taken);

}  // namespace fluister::cli
