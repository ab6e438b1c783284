#include "fluister/output_files.h"

#include <gmock/gmock.h>

#include <future>
#include <random>
#include <set>

#include "base/files.h"
#include "support/temporary_folder.h"

namespace fluister {
namespace {

std::vector<float> noise_of(double seconds, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> samples(static_cast<std::size_t>(seconds * kSampleRate));
  for (float& sample : samples) sample = static_cast<float>(random() % 100) / 100;
  return samples;
}

std::uint64_t digest_of(const std::vector<float>& samples, std::vector<TimeRange> clips = {}) {
  SoundDigest digest(std::move(clips));
  digest.read(*view_samples(samples));
  return digest.of_first(digest.seconds());
}

TEST(SoundDigest, DoesNotDependOnTheSizesOfTheReads) {
  const std::vector<float> samples = noise_of(3.3, 1);
  for (const std::vector<TimeRange>& clips : {std::vector<TimeRange>(), {{0.25, 1.5}, {2, 3.1}}}) {
    for (const std::size_t size : {1, 777, 16000, 100'000}) {
      SoundDigest digest(clips);
      const std::unique_ptr<AudioSource> audio = view_samples(samples);
      const std::unique_ptr<AudioSource> watched = digest.watch(*audio);
      for (std::vector<float> part(size); watched->read(part) == size;) continue;
      EXPECT_EQ(digest.of_first(digest.seconds()), digest_of(samples, clips)) << size;
    }
  }
}

TEST(SoundDigest, CoversExactlyTheSamplesInItsClips) {
  const std::vector<float> samples = noise_of(3, 1);
  for (const int changed : {0, 15'999, 16'000, 31'999, 32'000, 47'999}) {
    std::vector<float> other = samples;
    other[changed] = -1;
    EXPECT_NE(digest_of(other), digest_of(samples));
    EXPECT_EQ(digest_of(other, {{1, 2}}) != digest_of(samples, {{1, 2}}), changed / kSampleRate == 1) << changed;
  }
  EXPECT_EQ(digest_of(samples, {{0, 500}}), digest_of(samples));
  const std::vector<float> silence(3 * kSampleRate);
  EXPECT_NE(digest_of(silence, {{0, 1}}), digest_of(silence, {{1, 2}}));
}

class SavedOutput : public testing::Test {
 protected:
  using Origin = ExistingOutput::Origin;

  static Provenance recording(unsigned seed, double seconds = 2) {
    Provenance source;
    source.sound.read(*audio_from_samples(noise_of(seconds, seed)));
    return source;
  }

  void save(std::string_view text, const Provenance& source, SaveOptions options = {}) {
    options.on_warning = [this](std::string_view message) { warnings.emplace_back(message); };
    save_output(path, text, source, options);
  }

  // The names and contents of the files that are not hidden.
  std::map<std::string, std::string> visible() const {
    std::map<std::string, std::string> files;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder.path())) {
      if (!file.filename().string().starts_with('.')) files[file.filename().string()] = read_file(file, 1 << 20);
    }
    return files;
  }

  using Files = std::map<std::string, std::string>;
  TemporaryFolder folder;
  std::filesystem::path path = folder / "a.txt";
  Provenance monday = recording(1);
  Provenance tuesday = recording(2);
  std::vector<std::string> warnings;
};

TEST_F(SavedOutput, SkipsTheBackupOnlyForItsOwnUneditedFileOfTheSameAudio) {
  save("first", monday);
  save("second", monday);
  EXPECT_THAT(warnings, testing::IsEmpty());
  folder.write("a.txt", "corrected");
  save("third", monday);
  save("other", tuesday);
  EXPECT_EQ(visible(), (Files{{"a.txt", "other"}, {"a.txt.bak", "corrected"}, {"a.txt.2.bak", "third"}}));
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("a.txt.bak"), testing::HasSubstr("a.txt.2.bak")));
}

TEST_F(SavedOutput, MakesNoBackupOfAnIdenticalOrEmptyFileOrWhenToldToOverwrite) {
  folder.write("a.txt", "same");
  save("same", monday);
  save("forced", tuesday, {.overwrite = true});
  folder.write("a.txt", "");
  save("last", monday);
  EXPECT_EQ(visible(), (Files{{"a.txt", "last"}}));
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(SavedOutput, AnEditAfterAnInterruptedSaveIsNotAttributedToTheNewRecording) {
  // Leaves the folder as a process does that is killed just before it renames the new file into place.
  const auto edit_after_interrupted_save = [this](const Provenance& source) {
    save("monday", monday);
    save("never seen", source, {.overwrite = true});
    const std::string record = read_file(folder / ".a.txt.fluister", 1 << 20);
    folder.write(".a.txt.fluister", record.substr(0, record.rfind('\n')));
    folder.write("a.txt", "monday, corrected");
  };
  edit_after_interrupted_save(monday);
  EXPECT_TRUE(inspect_output(path, monday).may_be_corrected());
  edit_after_interrupted_save(tuesday);
  EXPECT_EQ(inspect_output(path, tuesday).origin, Origin::other_sound);
  save("tuesday", tuesday);
  EXPECT_EQ(visible().at("a.txt.2.bak"), "monday, corrected");
}

TEST_F(SavedOutput, ARestoredBackupIsStillAttributedToItsOwnRecording) {
  save("monday", monday);
  save("tuesday", tuesday);
  std::filesystem::rename(folder / "a.txt.bak", path);
  EXPECT_EQ(inspect_output(path, tuesday).origin, Origin::other_sound);
  EXPECT_TRUE(inspect_output(path, monday).is_finished());
}

TEST_F(SavedOutput, ADamagedOrNewerRecordIsNotTrusted) {
  for (const char* record : {R"({"format":1,"cont)", R"({"format":2})"}) {
    save("old", monday, {.overwrite = true});
    std::filesystem::remove(folder / ".a.txt.fluister");
    folder.write(".a.txt.fluister", record);
    EXPECT_EQ(inspect_output(path, monday).origin, Origin::other_sound);
    save("new", monday);
    EXPECT_TRUE(inspect_output(path, monday).is_finished());
  }
  EXPECT_EQ(visible(), (Files{{"a.txt", "new"}, {"a.txt.bak", "old"}, {"a.txt.2.bak", "old"}}));
}

TEST_F(SavedOutput, TheRecordStaysSmallAndCorrect) {
  for (int run = 0; run < 200; ++run) save(std::to_string(run), monday);
  EXPECT_EQ(visible(), (Files{{"a.txt", "199"}}));
  EXPECT_LT(std::filesystem::file_size(folder / ".a.txt.fluister"), 20'000);
}

TEST_F(SavedOutput, APartialFileMatchesAnyAudioWithTheSameStart) {
  save("part", recording(1, 3), {.ends_at = 1.5});
  EXPECT_FALSE(inspect_output(path, monday).is_finished());
  remove_own_output(path, tuesday);
  remove_own_output(path, recording(1, 1));
  EXPECT_EQ(visible().size(), 1);
  remove_own_output(path, recording(1, 5));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(SavedOutput, AnInputIsDecodedOnlyWhenItsFileHasChanged) {
  const std::filesystem::path input = folder.write(".input", "sound");
  int decodings = 0;
  const auto inspect = [&] {
    Provenance source(input);
    return inspect_output(path, source, [&] {
      source.sound = monday.sound;
      ++decodings;
    });
  };
  Provenance source(input);
  source.sound = monday.sound;
  save("text", source);
  EXPECT_TRUE(inspect().is_finished());
  EXPECT_EQ(decodings, 0);
  folder.write(".input", "sound with a new tag");
  EXPECT_TRUE(inspect().is_finished());
  EXPECT_TRUE(inspect().is_finished());
  EXPECT_EQ(decodings, 1);
}

TEST_F(SavedOutput, ConcurrentSavesLoseNoText) {
  std::vector<std::future<void>> savers;
  std::set<std::string> expected;
  for (unsigned seed = 1; seed <= 12; ++seed) {
    expected.insert(std::to_string(seed));
    savers.push_back(
        std::async(std::launch::async, [this, seed] { save_output(path, std::to_string(seed), recording(seed)); }));
  }
  for (std::future<void>& saver : savers) saver.get();
  std::set<std::string> found;
  for (const auto& [name, text] : visible()) found.insert(text);
  EXPECT_EQ(found, expected);
}

}  // namespace
}  // namespace fluister
