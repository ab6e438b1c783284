#include <algorithm>
#include <map>

#include "base/errors.h"
#include "fluister/output.h"

namespace fluister {
namespace {

// A track that has no words has no known number of channels, and counts as one.
void name_parts(std::vector<Segment>& segments, const std::vector<std::string>& names) {
  std::map<int, int> channels;
  for (const Segment& segment : segments) {
    int& count = channels[segment.track.value_or(0)];
    count = std::max(count, segment.channel.value_or(0) + 1);
  }
  for (Segment& segment : segments) {
    std::size_t part = segment.channel.value_or(0);
    for (int track = 0; track < segment.track.value_or(0); ++track) part += std::max(channels[track], 1);
    if (part < names.size() && !names[part].empty()) segment.speaker = names[part];
  }
}

}  // namespace

void rename_speakers(Transcript& transcript, const std::vector<std::string>& names) {
  if (names.empty() || transcript.segments.empty()) return;
  if (transcript.segments.front().channel || transcript.segments.front().track)
    return name_parts(transcript.segments, names);
  std::map<std::string, std::size_t> order;
  const auto rename = [&](std::string& speaker) {
    if (speaker.empty()) return;
    const std::size_t place = order.try_emplace(speaker, order.size()).first->second;
    if (place < names.size() && !names[place].empty()) speaker = names[place];
  };
  for (Segment& segment : transcript.segments) rename(segment.speaker);
  for (SpeakerTurn& turn : transcript.turns) rename(turn.speaker);
  if (order.empty())
    fail(ErrorKind::invalid_argument,
         "The transcript has no speakers to name. Transcribe the recording with --diarize.");
}

}  // namespace fluister
