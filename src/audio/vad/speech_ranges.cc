#include <algorithm>

#include "base/errors.h"
#include "fluister/audio.h"
#include "fluister/voice.h"

namespace fluister {
namespace {

constexpr double kSecondsOfChunk = double{kVoiceChunkSamples} / kSampleRate;

struct Chunks {
  std::ptrdiff_t begin;
  std::ptrdiff_t end;
};

double seconds_of_chunks(std::ptrdiff_t chunks) { return static_cast<double>(chunks) * kSecondsOfChunk; }

void validate(const SpeechOptions& options) {
  for (const double value :
       {options.threshold, options.end_threshold.value_or(0), options.shortest_speech, options.shortest_pause,
        options.longest_speech, options.margin, options.shortest_splitting_pause.value_or(0)}) {
    if (std::isnan(value) || value < 0) {
      fail(ErrorKind::invalid_argument, "A VAD option is {}; it must be 0 or more.", value);
    }
  }
}

std::vector<Chunks> between_pauses(std::span<const float> probabilities, const SpeechOptions& options) {
  const double end_threshold = options.end_threshold.value_or(std::max(options.threshold - 0.15, 0.01));
  std::vector<Chunks> runs;
  bool speaks = false;
  for (std::ptrdiff_t chunk = 0; chunk < std::ssize(probabilities); ++chunk) {
    speaks = probabilities[chunk] >= options.threshold || (speaks && probabilities[chunk] >= end_threshold);
    if (!speaks) continue;
    const bool goes_on = !runs.empty() && (chunk == runs.back().end ||
                                           seconds_of_chunks(chunk - runs.back().end) < options.shortest_pause);
    if (!goes_on) runs.push_back({chunk, chunk});
    runs.back().end = chunk + 1;
  }
  std::erase_if(runs, [&](Chunks run) { return seconds_of_chunks(run.end - run.begin) < options.shortest_speech; });
  return runs;
}

// The pause at which to split speech of which only `probabilities` fit in one span. None if no pause is long enough.
std::optional<Chunks> splitting_pause(std::span<const float> probabilities, SpeechOptions options) {
  if (!options.shortest_splitting_pause) return std::nullopt;
  options.shortest_pause = *options.shortest_splitting_pause + 1e-9;
  options.shortest_speech = 0;
  const std::vector<Chunks> runs = between_pauses(probabilities, options);
  std::optional<Chunks> best;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    const Chunks pause = {runs[i - 1].end, runs[i].begin};
    if (!best || !options.splits_at_longest_pause || pause.end - pause.begin > best->end - best->begin) best = pause;
  }
  return best;
}

}  // namespace

std::vector<TimeRange> find_speech(std::span<const float> probabilities, const SpeechOptions& options) {
  validate(options);
  const double room = (options.longest_speech - 2 * options.margin) / kSecondsOfChunk;
  const auto longest = static_cast<std::ptrdiff_t>(std::max(1.0, std::min<double>(room, probabilities.size())));
  std::vector<TimeRange> ranges;
  for (auto [begin, end] : between_pauses(probabilities, options)) {
    while (begin < end) {
      Chunks cut = {end, end};
      if (end - begin > longest) {
        const std::span fitting = probabilities.subspan(begin, longest + 1);
        const auto lowest = std::min_element(fitting.begin() + (longest + 1) / 2, fitting.end()) - fitting.begin();
        cut = splitting_pause(fitting, options).value_or(Chunks{lowest, lowest});
        cut = {begin + cut.begin, begin + cut.end};
      }
      ranges.push_back({seconds_of_chunks(begin), seconds_of_chunks(cut.begin)});
      begin = cut.end;
    }
  }

  double earliest = 0;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const double latest = i + 1 < ranges.size() ? (ranges[i].end + ranges[i + 1].start) / 2
                                                : seconds_of_chunks(std::ssize(probabilities));
    ranges[i] = {std::max(ranges[i].start - options.margin, earliest),
                 std::min(ranges[i].end + options.margin, latest)};
    earliest = latest;
  }
  return ranges;
}

}  // namespace fluister
