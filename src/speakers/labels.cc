#include "speakers/labels.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/errors.h"
#include "speakers/word_speakers.h"

namespace fluister::speakers {
namespace {

// A speaker is taken for a known person from this cosine similarity on.
constexpr double kMinVoiceSimilarity = 0.65;

// Returns a name for each cluster, which is empty if it matches no voice. No name is given twice, since two similar
// people are more likely than one person in two clusters.
std::vector<std::string> recognize(std::span<const Cluster> clusters, std::span<const Voice> voices) {
  std::vector<std::tuple<double, std::size_t, std::string>> matches;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    for (const auto& [name, embedding] : voices) {
      if (embedding.size() != clusters[i].centroid.size())
        fail(ErrorKind::invalid_argument, "The voice of {} was not learned with this speaker model.", name);
      const double similarity = dot(embedding, clusters[i].centroid) / reliability(clusters[i].seconds);
      if (similarity >= kMinVoiceSimilarity) matches.emplace_back(-similarity, i, name);
    }
  }
  std::ranges::sort(matches);
  std::vector<std::string> names(clusters.size());
  for (const auto& [rank, cluster, name] : matches) {
    if (names[cluster].empty() && std::ranges::count(names, name) == 0) names[cluster] = name;
  }
  return names;
}

// Names each speaker when it is first asked for.
class SpeakerNames {
 public:
  SpeakerNames(std::span<const Cluster> clusters, const DiarizeOptions& options)
      : names_(recognize(clusters, options.voices)), given_(options.names) {
    names_.resize(std::max<std::size_t>(names_.size(), 1));
  }

  const std::string& operator[](int speaker) {
    std::string& name = names_[speaker];
    if (!name.empty()) return name;
    name = unknown_ < given_.size() ? given_[unknown_] : "";
    ++unknown_;
    for (std::size_t number = unknown_; name.empty(); ++number) {
      const std::string label = fmt::format("Speaker {}", number);
      if (std::ranges::count(given_, label) + std::ranges::count(names_, label) == 0) name = label;
    }
    return name;
  }

 private:
  std::vector<std::string> names_;
  const std::vector<std::string>& given_;
  std::size_t unknown_ = 0;  // The speakers so far who matched no voice.
};

}  // namespace

void label_speakers(std::span<const Piece> pieces, const DiarizeOptions& options, Transcript& transcript) {
  const std::vector<Cluster> clusters = cluster_pieces(pieces, options.min_speakers, options.max_speakers);
  const std::vector<Turn> turns = find_turns(pieces, clusters);
  SpeakerNames names(clusters, options);
  // The words come first, so that the speakers are numbered in the order in which a reader meets them.
  std::vector<std::string> speakers;
  for (const int speaker : speakers_of_words(transcript.segments, turns)) speakers.push_back(names[speaker]);
  transcript.segments = split_by_speaker(transcript.segments, speakers);
  for (const Turn& turn : turns) transcript.turns.push_back({turn.start, turn.end, names[turn.speaker]});
}

}  // namespace fluister::speakers
