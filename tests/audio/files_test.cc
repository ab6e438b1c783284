#include <algorithm>
#include <cstring>
#include <limits>

#include "audio/decoding_fixture.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pointwise;

using AudioFiles = DecodingFixture;

constexpr float kOneStep = 1.0f / 32768;

TEST_F(AudioFiles, GiveTheSameSamplesInPiecesOfAnySize) {
  const auto path = folder.write("a.wav", wav_bytes(tone(8000)));
  const std::vector<float> whole = read_all(*open_audio(path, options), 100'000);
  EXPECT_THAT(whole, Pointwise(FloatNear(kOneStep), tone(8000)));
  for (const std::size_t size : {1, 777, 8000}) EXPECT_EQ(read_all(*open_audio(path, options), size), whole);
  EXPECT_EQ(open_audio(path)->expected_seconds(), 0.5);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(AudioFiles, KeepTheirLengthPitchAndLoudness) {
  for (const WavOptions& wav : {WavOptions{.rate = 8000},
                                {.rate = 44100, .channels = 2},
                                {.rate = 48000, .channels = 2, .floats = true},
                                {.channels = 6},
                                {.channels = 9}}) {
    SCOPED_TRACE(testing::Message() << wav.rate << " Hz, " << wav.channels << " channels");
    const std::vector<float> samples =
        decode(folder.write("a.wav", wav_bytes(tone(wav.rate / 10, 0.5, wav.rate), wav)));
    const std::vector<float> expected = tone(1600);
    ASSERT_EQ(samples.size(), expected.size());
    // The filter rings at both ends.
    for (std::size_t i = 50; i < 1550; ++i) ASSERT_NEAR(samples[i], expected[i], 1e-3f) << i;
  }
}

TEST_F(AudioFiles, GiveTheSamplesOfTheFfmpegProgram) {
  for (const std::string name : {"a.flac", "a.mp3", "a.m4a", "a.opus"}) {
    ffmpeg("-f lavfi -i \"aevalsrc=0.4*sin(2000*t)|0.2*sin(5000*t):s=48000:d=1\"", name);
    const std::string raw = ffmpeg("-i " + name + " -ac 1 -ar 16000 -f s16le", "a.raw");
    std::vector<std::int16_t> integers(raw.size() / 2);
    std::memcpy(integers.data(), raw.data(), raw.size());
    std::vector<float> expected(integers.begin(), integers.end());
    for (float& sample : expected) sample *= kOneStep;
    // The program may be another version of FFmpeg than the libraries, and lossy decoders round differently.
    EXPECT_THAT(decode(name), Pointwise(FloatNear(name == "a.flac" ? 0 : kOneStep), expected)) << name;
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(AudioFiles, AVideoMayGoOnAfterItsSound) {
  for (const std::string name : {"a.mp4", "a.mkv", "a.wmv"}) {
    ffmpeg("-f lavfi -i color=s=16x16:r=5:d=4 -f lavfi -i sine=d=1 -c:v mpeg4 -c:a ac3", name);
    EXPECT_NEAR(seconds_of(decode(name)), 1.0, 0.06) << name;
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(AudioFiles, RateAndLayoutMayChangeMidway) {
  const std::string first = ffmpeg("-f lavfi -i sine=r=48000:d=1 -ac 2", "first.mp2");
  const std::string second = ffmpeg("-f lavfi -i sine=r=32000:d=2 -ac 1", "second.mp2");
  const std::vector<float> joined = decode(folder.write("joined.mp2", first + second));
  EXPECT_EQ(joined.size(), decode("first.mp2").size() + decode("second.mp2").size());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(AudioFiles, ARateThatRisesMidwayInsertsNoSilence) {
  const std::string first = ffmpeg("-f lavfi -i sine=r=22050:d=2", "first.aac");
  const std::string second = ffmpeg("-f lavfi -i sine=r=48000:d=4", "second.aac");
  EXPECT_NEAR(decode(folder.write("joined.aac", first + second)).size(), 6.05 * 16000, 0.15 * 16000);
}

TEST_F(AudioFiles, ALongDropoutInOggIsSilence) {
  ffmpeg("-f lavfi -i sine=d=20:r=48000 -af \"aselect='not(between(t,2,17))'\"", "muted.opus");
  EXPECT_NEAR(decode("muted.opus").size(), 20 * 16000, 1600);
}

TEST_F(AudioFiles, ABroadcastsSoundMayStartLateOrGetAnotherId) {
  ffmpeg("-f lavfi -i color=s=16x16:r=25:d=12 -itsoffset 9 -f lavfi -i sine=d=3", "late.ts");
  EXPECT_NEAR(decode("late.ts").size(), 12 * 16000, 1600);
  const std::string first = ffmpeg("-f lavfi -i sine=d=10", "first.ts");
  const std::string second = ffmpeg("-f lavfi -i sine=d=10 -mpegts_start_pid 0x200 -output_ts_offset 10", "second.ts");
  EXPECT_NEAR(decode(folder.write("joined.ts", first + second)).size(), 20 * 16000, 3200);
}

TEST_F(AudioFiles, ChannelsMayComeAndGo) {
  const std::string two = ffmpeg("-f lavfi -i sine=r=48000:d=1 -ac 2", "two.ac3");
  const std::string six = ffmpeg("-f lavfi -i sine=r=48000:d=1 -ac 6", "six.ac3");
  options.channel = 2;
  const std::vector<float> centre = decode(folder.write("fewer.ac3", six + two));
  EXPECT_NEAR(centre.size(), 2 * 16000, 1600);
  EXPECT_THAT(std::span(centre).last(8000), testing::Each(0));
  options.channel = 0;
  decode(folder.write("more.ac3", two + six));
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("has 6 channels instead of 2")));
}

TEST_F(AudioFiles, MayHaveAlmostNoSamples) {
  EXPECT_THAT(decode(folder.write("none.wav", wav_bytes({}))), IsEmpty());
  EXPECT_THAT(decode(folder.write("none-stereo.wav", wav_bytes({}, {.rate = 44100, .channels = 2}))), IsEmpty());
  EXPECT_EQ(decode(folder.write("five.wav", wav_bytes(tone(5)))).size(), 5U);
  EXPECT_LE(decode(folder.write("five-fast.wav", wav_bytes(tone(5), {.rate = 44100}))).size(), 2U);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(AudioFiles, AreRefusedOnOpeningWithTheCause) {
  const auto expect_refusal = [](const std::filesystem::path& path, ErrorKind kind, const std::string& cause) {
    EXPECT_THAT([&] { open_audio(path); }, throws_error(kind, path.string() + cause));
  };
  expect_refusal("missing.wav", ErrorKind::file,
                 ": " + std::make_error_code(std::errc::no_such_file_or_directory).message());
  expect_refusal(folder.path(), ErrorKind::file, " is a folder");
  for (const std::string name : {"a.wav", "a.mp3", "a.flac"}) {
    expect_refusal(folder.write(name, ""), ErrorKind::bad_audio, " is empty");
    expect_refusal(folder.write(name, "These are my notes of the meeting.\n"), ErrorKind::bad_audio, " is not audio");
  }
  ffmpeg("-f lavfi -i color=s=16x16:d=0.2 -c:v mpeg4", "silent.mp4");
  expect_refusal("silent.mp4", ErrorKind::bad_audio, " has no sound track");
  expect_refusal(folder.write("slow.wav", wav_bytes(tone(99), {.rate = 1})), ErrorKind::bad_audio,
                 " has a sample rate");
  expect_refusal(folder.write("wide.wav", wav_bytes(tone(99), {.channels = 65})), ErrorKind::bad_audio,
                 " has 65 channels");
  const std::string not_a_number = wav_bytes({0.0f, std::numeric_limits<float>::quiet_NaN()}, {.floats = true});
  expect_refusal(folder.write("nan.wav", not_a_number), ErrorKind::bad_audio, " has samples that are not finite");
}

TEST_F(AudioFiles, AnMp4WithoutItsIndexWasNeverFinished) {
  const std::string bytes = ffmpeg("-f lavfi -i anoisesrc=d=2:seed=1", "a.m4a");
  std::string crashed = bytes.substr(0, bytes.size() / 2);
  crashed.replace(crashed.find("mdat") - 4, 4, 4, '\0');  // The size that a recorder fills in at the end.
  for (const std::string& start :
       {bytes.substr(0, bytes.size() / 2), crashed, bytes.substr(0, bytes.find("moov") + 60)}) {
    EXPECT_THAT([&] { decode_bytes("a.m4a", start); }, throws_error(ErrorKind::bad_audio, "never finished"));
  }
}

TEST_F(AudioFiles, ADictationInAnUnknownCodecIsRefusedForItsCodec) {
  const auto expect_refusal = [&](const std::string& name, const std::string& start) {
    EXPECT_THAT([&] { decode_bytes(name, start + std::string(9000, '\7')); },
                throws_error(ErrorKind::bad_audio, "codec is not supported"));
  };
  expect_refusal("a.dss", "\6dss");
  expect_refusal("upload", "\3ds2");
  expect_refusal("a.DS2", "");
}

TEST_F(AudioFiles, CutShortGiveWhatIsThereAndOneWarning) {
  for (const std::string name : {"a.wav", "a.flac", "a.mp3", "a.m4a", "a.mka"}) {
    const std::string bytes = ffmpeg("-f lavfi -i anoisesrc=d=4:seed=1 -movflags +faststart", name);
    warnings.clear();
    EXPECT_NEAR(seconds_of(decode(folder.write(name, bytes.substr(0, bytes.size() / 2)))), 2.0, 0.5) << name;
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(name + " is damaged or cut short")));
  }
}

TEST_F(AudioFiles, AVideoCutShortGivesAWarningToo) {
  const std::string bytes = ffmpeg("-f lavfi -i color=s=16x16:d=4 -f lavfi -i sine=d=4 -c:v mpeg4 -c:a ac3", "a.mkv");
  EXPECT_NEAR(seconds_of(decode(folder.write("a.mkv", bytes.substr(0, bytes.size() / 2)))), 2.0, 0.5);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("cut short")));
}

TEST_F(AudioFiles, ALateStartAndAGapKeepTheirTime) {
  const auto is_silent = [](const std::vector<float>& samples, double seconds) {
    const auto first = samples.begin() + std::lround(seconds * kSampleRate);
    return std::all_of(first, first + 100, [](float sample) { return std::abs(sample) < 0.01f; });
  };
  ffmpeg("-f lavfi -i color=s=16x16:d=4 -itsoffset 2 -f lavfi -i sine=d=2 -c:v mpeg4 -c:a flac", "late.mkv");
  ffmpeg(R"(-f lavfi -i sine=d=4 -af "aselect='not(between(t,1,3))'" -c:a flac)", "gap.mka");
  for (const char* file : {"late.mkv", "gap.mka"}) {
    const std::vector<float> samples = decode(file);
    ASSERT_NEAR(seconds_of(samples), 4, 0.01) << file;
    EXPECT_TRUE(is_silent(samples, 1.9)) << file;
    EXPECT_FALSE(is_silent(samples, 3.1)) << file;
  }
}

TEST_F(AudioFiles, DamagedPacketsAreLeftOutWithOneWarning) {
  std::string bytes = ffmpeg("-f lavfi -i anoisesrc=d=4:seed=1 -movflags +faststart", "a.m4a");
  for (const std::size_t start : {bytes.size() / 3, bytes.size() / 2}) bytes.replace(start, 800, 800, '\xff');
  EXPECT_NEAR(seconds_of(decode(folder.write("a.m4a", bytes))), 4, 0.2);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("damaged or cut short near 1.")));
}

TEST_F(AudioFiles, TheBundledClipsHaveTheirListedLengths) {
  const std::filesystem::path data = FLUISTER_SOURCE_DIR "/tests/data";
  std::ifstream manifest(data / "clips.tsv");
  std::string line;
  std::getline(manifest, line);
  int count = 0;
  std::string file;
  for (double seconds = 0; manifest >> file >> seconds && std::getline(manifest, line); ++count) {
    EXPECT_NEAR(seconds_of(decode(data / file)), seconds, 0.001) << file;
  }
  EXPECT_GE(count, 3);
  EXPECT_THAT(warnings, IsEmpty());
}

}  // namespace
}  // namespace fluister
