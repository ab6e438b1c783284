#include <gmock/gmock.h>

#include <map>
#include <random>

#include "speakers/labels.h"

namespace fluister::speakers {
namespace {

// Makes up the pieces of a conversation, with embeddings that are about as noisy as real ones.
class Conversation {
 public:
  explicit Conversation(unsigned seed) : random_(seed) {}

  // `voices` has more than one member for overlapping speech, which is credited to the first.
  void say(const std::vector<int>& voices, double seconds) {
    std::vector<float> embedding = direction();
    for (float& value : embedding) value *= static_cast<float>(std::sqrt(0.2 + 1.2 / seconds));
    for (const int number : voices) std::ranges::transform(embedding, voice(number), embedding.begin(), std::plus());
    const bool is_overlapped = voices.size() > 1;
    pieces_.push_back({static_cast<std::int64_t>(now_ / 5), voices[0] % kLocalSpeakers, now_, now_ + seconds,
                       is_overlapped ? 0 : seconds, seconds, is_overlapped, unit_vector(embedding)});
    labels_.try_emplace(voices[0], "Speaker " + std::to_string(labels_.size() + 1));
    expected.push_back(labels_[voices[0]]);
    now_ += seconds + 0.5;
  }

  // Each such piece has the same embedding, which is halfway between the speaker's and another.
  void say_in_odd_voice(int number, double seconds) {
    say({number}, seconds);
    std::vector<float>& embedding = pieces_.back().embedding;
    std::ranges::transform(voice(number), voice(-1), embedding.begin(), std::plus());
    embedding = unit_vector(embedding);
  }

  // Gives two voices a cosine similarity of about 0.55.
  void make_similar(int number, int other) {
    std::vector<float> mixed = direction();
    for (std::size_t i = 0; i < mixed.size(); ++i) mixed[i] += 0.66f * voice(other)[i];
    voices_[number] = unit_vector(mixed);
  }

  const std::vector<float>& voice(int number) { return voices_.try_emplace(number, direction()).first->second; }

  std::vector<std::string> speakers(const DiarizeOptions& options = {}) const {
    Transcript transcript;
    label_speakers(pieces_, options, transcript);
    std::vector<std::string> names(transcript.turns.size());
    std::ranges::transform(transcript.turns, names.begin(), &SpeakerTurn::speaker);
    return names;
  }

  std::size_t count(const DiarizeOptions& options = {}) const {
    const std::vector<std::string> names = speakers(options);
    return std::set(names.begin(), names.end()).size();
  }

  std::vector<std::string> expected;

 private:
  std::vector<float> direction() {
    std::vector<float> values(192);
    for (float& value : values) value = static_cast<float>(random_() % 2001) - 1000;
    return unit_vector(values);
  }

  std::mt19937 random_;
  std::map<int, std::vector<float>> voices_;
  std::map<int, std::string> labels_;
  std::vector<Piece> pieces_;
  double now_ = 0;
};

Conversation taking_turns(int speakers, int turns) {
  Conversation conversation(speakers);
  for (int turn = 0; turn < turns; ++turn) conversation.say({turn % speakers}, turn % 7 == 6 ? 0.5 : 2.5);
  return conversation;
}

TEST(SpeakerClustering, FindsEachSpeakerAlsoInShortRepliesAndAcrossBlocks) {
  for (const auto& [speakers, turns] : {std::pair{1, 40}, {2, 20}, {5, 60}, {8, 100}, {12, 700}}) {
    const Conversation conversation = taking_turns(speakers, turns);
    EXPECT_EQ(conversation.speakers(), conversation.expected) << speakers;
  }
}

TEST(SpeakerClustering, OverlapAndAStraySoundMakeNoSpeaker) {
  Conversation conversation = taking_turns(2, 30);
  for (int i = 0; i < 20; ++i) conversation.say({0, 1}, 1);
  conversation.say({9}, 1.5);
  EXPECT_EQ(conversation.count(), 2);
}

TEST(SpeakerClustering, AHabitualPhraseOfALongRecordingMakesNoSpeaker) {
  Conversation conversation = taking_turns(2, 600);
  for (int i = 0; i < 10; ++i) conversation.say_in_odd_voice(0, 2);
  EXPECT_EQ(conversation.speakers(), conversation.expected);
}

TEST(SpeakerClustering, AnInterviewerWithASimilarVoiceAndFewWordsIsKept) {
  Conversation conversation(1);
  conversation.make_similar(1, 0);
  for (int turn = 0; turn < 300; ++turn) conversation.say({turn % 40 == 1 ? 1 : 0}, 2.5);
  EXPECT_EQ(conversation.speakers(), conversation.expected);
}

TEST(SpeakerClustering, ASpeakerWhoJoinsLateIsFound) {
  Conversation conversation = taking_turns(2, 600);
  for (int i = 0; i < 6; ++i) conversation.say({2}, 2.5);
  EXPECT_EQ(conversation.speakers(), conversation.expected);
}

TEST(SpeakerClustering, TheCountStaysWithinItsLimits) {
  const Conversation conversation = taking_turns(4, 80);
  EXPECT_EQ(conversation.count({.max_speakers = 2}), 2);
  EXPECT_EQ(conversation.count({.min_speakers = 5, .max_speakers = 5}), 5);
  EXPECT_EQ(conversation.speakers({.min_speakers = 4, .max_speakers = 4}), conversation.expected);
  EXPECT_EQ(conversation.speakers({.min_speakers = 2, .max_speakers = 6}), conversation.expected);
  EXPECT_EQ(taking_turns(1, 1).count({.min_speakers = 3}), 1);
}

TEST(SpeakerClustering, KnownVoicesComeBeforeNamesAndAnAbsentOneIsNotUsed) {
  Conversation conversation = taking_turns(4, 40);
  std::vector<std::string> names = conversation.speakers(
      {.voices = {{"Absent", conversation.voice(7)}, {"Bo", conversation.voice(1)}}, .names = {"Speaker 2"}});
  names.resize(4);
  EXPECT_THAT(names, testing::ElementsAre("Speaker 2", "Bo", "Speaker 3", "Speaker 4"));
}

}  // namespace
}  // namespace fluister::speakers
