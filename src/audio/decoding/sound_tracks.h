#pragma once

#include <span>
#include <string>
#include <vector>

#include "audio/decoding/ffmpeg.h"
#include "fluister/audio.h"

namespace fluister {

// In the order by which AudioOptions::track numbers them.
std::vector<AVStream*> sound_streams(const AVFormatContext& format);

// Whether probing found its rate and channels.
bool has_known_sound(const AVStream* stream);

// The number of the track that the ffmpeg program would choose. `streams` must not be empty.
int main_track(std::span<AVStream* const> streams);

// Its text is valid UTF-8 without control characters, whatever the file has.
SoundTrack describe_track(const AVStream& stream);

// Such as `0, 2 (nld, "Commentary")`. The track numbered `except` is left out.
std::string list_tracks(std::span<const SoundTrack> tracks, int except = -1);

}  // namespace fluister
