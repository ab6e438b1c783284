#include "audio/decoding/sound_tracks.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <tuple>

namespace fluister {
namespace {

constexpr std::size_t kMaxTrackTextSize = 200;
constexpr int kMaxTracksListed = 32;

// av_find_best_stream() goes by bit rate, which may be a commentary's.
auto merit_of(const AVStream* stream) {
  const auto is = [&](int disposition) { return (stream->disposition & disposition) != 0; };
  return std::tuple(has_known_sound(stream), avcodec_find_decoder(stream->codecpar->codec_id) != nullptr,
                    is(AV_DISPOSITION_DEFAULT), !is(AV_DISPOSITION_HEARING_IMPAIRED | AV_DISPOSITION_VISUAL_IMPAIRED),
                    stream->codecpar->ch_layout.nb_channels);
}

// With those that break a line or change the direction of the text after them.
bool is_control_character(std::int32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string printable_tag(const AVStream& stream, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(stream.metadata, key, nullptr, 0);
  if (entry == nullptr) return "";
  std::string text;
  const auto* next = reinterpret_cast<const std::uint8_t*>(entry->value);
  for (const std::uint8_t* end = next + std::strlen(entry->value); next < end && text.size() < kMaxTrackTextSize;) {
    const std::uint8_t* start = next;
    std::int32_t code = 0;
    if (av_utf8_decode(&code, &next, end, 0) < 0) {
      text += '?';
    } else if (is_control_character(code)) {
      text += ' ';
    } else {
      text.append(start, next);
    }
  }
  return text;
}

}  // namespace

std::vector<AVStream*> sound_streams(const AVFormatContext& format) {
  std::vector<AVStream*> streams(format.streams, format.streams + format.nb_streams);
  std::erase_if(streams, [](const AVStream* stream) { return stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO; });
  return streams;
}

bool has_known_sound(const AVStream* stream) {
  return stream->codecpar->ch_layout.nb_channels > 0 && stream->codecpar->sample_rate > 0;
}

int main_track(std::span<AVStream* const> streams) {
  return static_cast<int>(std::ranges::max_element(streams, {}, merit_of) - streams.begin());  // The first of equals.
}

SoundTrack describe_track(const AVStream& stream) {
  SoundTrack track = {.language = printable_tag(stream, "language"),
                      .title = printable_tag(stream, "title"),
                      .channels = stream.codecpar->ch_layout.nb_channels,
                      .is_decodable = avcodec_find_decoder(stream.codecpar->codec_id) != nullptr};
  if (track.language == "und") track.language.clear();                   // ISO 639 for "undetermined".
  if (track.title.empty()) track.title = printable_tag(stream, "name");  // As MP4 calls it.
  return track;
}

std::string list_tracks(std::span<const SoundTrack> tracks, int except) {
  std::string list;
  for (int number = 0; number < std::ssize(tracks); ++number) {
    if (number == kMaxTracksListed) return fmt::format("{} and others up to {}", list, tracks.size() - 1);
    if (number == except) continue;
    std::string details = tracks[number].language;
    const auto add = [&](const std::string& detail) { details += (details.empty() ? "" : ", ") + detail; };
    if (!tracks[number].title.empty()) add('"' + tracks[number].title + '"');
    if (!tracks[number].is_decodable) add("codec not supported");
    list += fmt::format("{}{}{}", list.empty() ? "" : ", ", number, details.empty() ? "" : " (" + details + ")");
  }
  return list;
}

}  // namespace fluister
