#include <algorithm>
#include <random>

#include "audio/decoding_fixture.h"

namespace fluister {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string random_bytes(std::size_t count) {
  std::mt19937 random(1);
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

class LostSound : public DecodingFixture {
 protected:
  // Noise has a steady bit rate. It gets louder at 18 s, which shows whether later times are right.
  static std::string noise(const std::string& arguments, const std::string& name) {
    return ffmpeg(
        R"(-f lavfi -i "anoisesrc=d=20:r=16000:a=0.5:seed=1,volume='0.2+0.8*gte(t,18)':eval=frame" )" + arguments,
        name);
  }

  static double loud_from(const Decoded& decoded) {
    const auto begin = decoded.samples.begin() + 16 * kSampleRate;
    return 16 +
           static_cast<double>(std::find_if(begin, decoded.samples.end(), [](float x) { return x > 0.3f; }) - begin) /
               kSampleRate;
  }

  void expect_whole(const std::string& name, const std::string& bytes, double seconds, double tolerance) {
    const Decoded decoded = decode_bytes(name, bytes);
    EXPECT_NEAR(decoded.seconds(), seconds, tolerance) << name;
    EXPECT_THAT(decoded.lost, IsEmpty()) << name;
    EXPECT_THAT(warnings, IsEmpty()) << name;
  }
};

struct LossCase {
  std::string name;
  std::string arguments;
  bool states_length = true;
};

void PrintTo(const LossCase& loss, std::ostream* stream) { *stream << loss.name; }

class LostSoundInEachFormat : public LostSound, public testing::WithParamInterface<LossCase> {};

TEST_P(LostSoundInEachFormat, IsListedAndKeepsLaterTimes) {
  const auto& [name, arguments, states_length] = GetParam();
  const std::string bytes = noise(arguments, name);
  const Decoded whole = decode_bytes(name, bytes);
  EXPECT_THAT(warnings, IsEmpty());

  const std::size_t fifth = bytes.size() / 5;
  for (const std::string& filling : {std::string(fifth, '\0'), random_bytes(fifth)}) {
    const Decoded decoded = decode_bytes(name, std::string(bytes).replace(2 * fifth, fifth, filling));
    // Bytes are only roughly proportional to time, and Matroska resumes at the next cluster, up to 5 s later.
    ASSERT_THAT(decoded.lost, ElementsAre(FieldsAre(DoubleNear(8, 1.3), DoubleNear(13.5, 2.5))));
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(name + " is damaged or cut short")));
    // Without timestamps the hole is measured by the bit rate, which varies by a few percent.
    ASSERT_NEAR(decoded.seconds(), whole.seconds(), 0.2);
    EXPECT_NEAR(loud_from(decoded), loud_from(whole), 0.2);
  }

  const Decoded half = decode_bytes(name, bytes.substr(0, bytes.size() / 2 + 9));
  EXPECT_NEAR(half.seconds(), 10, 1.5);
  if (states_length) {
    EXPECT_THAT(half.lost, ElementsAre(FieldsAre(DoubleNear(half.seconds(), 0.1), DoubleNear(20, 0.3))));
  } else if (name == "bare.mp3" || name == "a.ac3") {
    EXPECT_THAT(warnings, IsEmpty()) << "many ordinary files end in a torn frame";
  } else {
    EXPECT_THAT(half.lost, ElementsAre(FieldsAre(DoubleNear(half.seconds(), 0.1), testing::_)));
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("damaged or cut short")));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Formats, LostSoundInEachFormat,
    testing::Values(LossCase{"a.flac", ""}, LossCase{"vbr.mp3", "-q:a 5"}, LossCase{"bare.mp3", "-write_xing 0", false},
                    LossCase{"a.aac", "-b:a 32k", false}, LossCase{"a.m4a", "-b:a 32k -movflags +faststart"},
                    LossCase{"a.ogg", "", false}, LossCase{"a.opus", "-compression_level 0", false},
                    LossCase{"a.webm", "-compression_level 0"},
                    LossCase{"video.mkv", "-f lavfi -i color=s=16x16:r=5:d=20 -c:v mpeg4 -c:a libvorbis"},
                    LossCase{"a.flv", "-c:a aac -b:a 32k"}, LossCase{"a.ac3", "-ar 48000", false},
                    LossCase{"a.wma", "-b:a 64k"}, LossCase{"a.ts", "-c:a aac -b:a 48k", false},
                    LossCase{"video.ts", "-f lavfi -i color=s=16x16:r=25:d=20", false}),
    [](const auto& instance) {
      std::string name = instance.param.name;
      std::ranges::replace(name, '.', '_');
      return name;
    });

TEST_F(LostSound, AWavThatIsCutShortLacksWhatItsHeaderStates) {
  const std::string bytes = wav_bytes(tone(4 * kSampleRate));
  EXPECT_THAT(decode_bytes("a.wav", bytes.substr(0, 44 + 2 * kSampleRate)).lost, ElementsAre(FieldsAre(1, 4)));
  EXPECT_THAT(warnings, ElementsAre(testing::EndsWith(
                            "a.wav is damaged or cut short: 3.0 s of its sound cannot be read, from 1.0 to 4.0 s.")));
  expect_whole("a.wav", bytes.substr(0, bytes.size() - kSampleRate / 2), 3.75, 0);
}

TEST_F(LostSound, ACutAviCafOrW64LacksWhatItsChunkStates) {
  for (const std::string name : {"a.avi", "a.caf", "a.w64"}) {
    const std::string bytes = noise("", name);
    expect_whole(name, bytes, 20, 0.2);
    // FFmpeg cannot open a W64 file that it wrote to a pipe.
    if (name != "a.w64") expect_whole(name, noise("-seekable 0", name), 20, 0.2);
    EXPECT_THAT(decode_bytes(name, bytes.substr(0, bytes.size() / 2)).lost,
                ElementsAre(FieldsAre(DoubleNear(10, 1.5), DoubleNear(20, 2))))
        << name;
  }
}

TEST_F(LostSound, APlaceholderForTheLengthIsNoLoss) {
  // As sox writes it to a pipe: the number of frames, and the size of the sound.
  std::string aiff = noise("", "a.aiff");
  aiff.replace(aiff.find("COMM") + 10, 4, std::string("\x3f\x80\0\0", 4));
  aiff.replace(aiff.find("SSND") + 4, 4, std::string("\x7f\0\0\x08", 4));
  expect_whole("a.aiff", aiff, 20, 0.01);
  // The number of samples in the stream's first metadata block.
  expect_whole("a.flac", noise("-sample_fmt s16", "a.flac").replace(22, 4, "\x7f\xff\xff\xff"), 20, 0.01);
}

TEST_F(LostSound, OneZeroedBlockIsFoundWhereverItLies) {
  for (const std::string name : {"a.webm", "a.ogg", "a.wma", "a.mp3"}) {
    const std::string bytes = noise("-b:a 24k -compression_level 0", name);
    for (std::size_t start = 4096; start + 3 * 4096 < bytes.size(); start += 4096) {
      SCOPED_TRACE(name + " at " + std::to_string(start));
      const Decoded decoded = decode_bytes(name, std::string(bytes).replace(start, 4096, 4096, '\0'));
      ASSERT_EQ(decoded.lost.size(), 1U);
      EXPECT_NEAR(std::max(decoded.seconds(), decoded.lost[0].end), 20, 0.2);
    }
  }
}

TEST_F(LostSound, AStreamedWebmWithADestroyedEndLacksIt) {
  std::string bytes = noise("-compression_level 0 -live 1", "a.webm");
  expect_whole("a.webm", bytes, 20, 0.02);
  const std::size_t cluster = bytes.find("\x1f\x43\xb6\x75", bytes.size() / 3);
  expect_whole("a.webm", bytes.substr(0, cluster), 7, 1);
  EXPECT_THAT(decode_bytes("a.webm", bytes.substr(0, cluster - 20)).lost,
              ElementsAre(FieldsAre(DoubleNear(7, 1), DoubleNear(7, 1))));
  std::fill(bytes.begin() + std::ssize(bytes) * 4 / 5, bytes.end(), '\0');
  EXPECT_THAT(decode_bytes("a.webm", bytes).lost, ElementsAre(FieldsAre(DoubleNear(16, 1), DoubleNear(20, 1))));
}

TEST_F(LostSound, ATornOggPageSaysHowMuchItHeld) {
  const std::string bytes = noise("-compression_level 0", "a.opus");
  const std::size_t page = bytes.find("OggS", bytes.size() / 2);
  const Decoded torn = decode_bytes("a.opus", bytes.substr(0, page + 200));
  EXPECT_THAT(torn.lost,
              ElementsAre(FieldsAre(DoubleNear(torn.seconds(), 0.001), DoubleNear(torn.seconds() + 1, 0.02))));
  const auto at_the_cut = DoubleNear(torn.seconds(), 0.001);
  EXPECT_THAT(decode_bytes("a.opus", bytes.substr(0, page + 10)).lost, ElementsAre(FieldsAre(at_the_cut, at_the_cut)));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("does not say how much is missing")));
}

TEST_F(LostSound, OggPagesAndTransportPacketsThatWereDroppedWholeAreMissed) {
  std::string ogg = noise("", "a.ogg");
  const std::size_t page = ogg.find("OggS", ogg.size() / 2);
  EXPECT_EQ(decode_bytes("a.ogg", ogg.erase(page, ogg.find("OggS", page + 1) - page)).lost.size(), 1U);

  std::string broadcast = ffmpeg("-f lavfi -i sine=d=40:r=16000 -b:a 32k", "a.ts");
  const std::size_t quarter = broadcast.size() / 188 / 4 * 188;
  const Decoded decoded = decode_bytes("a.ts", broadcast.erase(quarter, 2 * quarter));
  EXPECT_NEAR(decoded.seconds(), 40, 0.1);
  EXPECT_THAT(decoded.lost, ElementsAre(FieldsAre(DoubleNear(10, 0.5), DoubleNear(30, 0.5))));
}

TEST_F(LostSound, ABroadcastThatStopsAfterAWholePacketIsComplete) {
  for (const auto& [name, stride] : {std::pair("a.ts", 188), {"a.m2ts", 192}}) {
    const std::string bytes = noise("-c:a mp2 -b:a 48k -metadata service_provider=Broadcaster", name);
    const std::size_t half = bytes.size() / 2 / stride * stride;
    expect_whole(name, bytes.substr(0, half), 10, 1);
    EXPECT_THAT(decode_bytes(name, bytes.substr(0, half + 100)).lost, testing::SizeIs(1)) << name;
  }
}

TEST_F(LostSound, AMuxedTransportStreamThatStopsInsideAFrameIsCut) {
  for (const std::string codec : {"mp2", "aac"}) {
    const std::string bytes = noise("-b:a 48k -c:a " + codec, "a.ts");
    // The header of a packet that starts a frame of the first track.
    const std::size_t frame = bytes.find(std::string("\x47\x41\x00", 3), bytes.size() / 2);
    expect_whole("a.ts", bytes.substr(0, frame), 10, 1);
    EXPECT_THAT(decode_bytes("a.ts", bytes.substr(0, frame + std::size_t{5} * 188)).lost, testing::SizeIs(1)) << codec;
  }
}

TEST_F(LostSound, ARecordedGapIsSilenceAndNoLoss) {
  const auto with_gap = [](const std::string& gap) {
    return "-f lavfi -i sine=d=4:r=16000 -af \"asetpts='PTS+gte(T,2)*" + gap + "/TB'\"";
  };
  for (const std::string name : {"a.ts", "a.m2ts", "a.webm", "a.opus", "a.wma"}) {
    expect_whole(name, ffmpeg(with_gap("20"), name), 24, 0.2);
  }
  expect_whole("a.wma", ffmpeg(with_gap("0.6") + " -b:a 24k", "a.wma"), 4.6, 0.1);
  expect_whole("a.mka", ffmpeg(with_gap("700"), "a.mka"), 704, 0.2);
  const std::string late =
      "-f lavfi -i color=s=16x16:r=1:d=702 -itsoffset 700 -f lavfi -i sine=d=2 -c:v mpeg4 -c:a aac";
  for (const std::string name : {"late.mkv", "late.mp4", "late.ts"}) expect_whole(name, ffmpeg(late, name), 702, 0.2);
}

TEST_F(LostSound, ANewClockGetsAWarningAndNoSilence) {
  const std::string first = ffmpeg("-f lavfi -i sine=d=3 -output_ts_offset 10", "first.ts");
  for (const std::string offset : {"0", "20000"}) {
    const std::string second = ffmpeg("-f lavfi -i sine=d=3 -output_ts_offset " + offset, "second.ts");
    const Decoded joined = decode_bytes("a.ts", first + second);
    EXPECT_NEAR(joined.seconds(), 6, 0.1);
    EXPECT_THAT(joined.lost, IsEmpty());
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("jump at 3.0 s. The jump is taken for a new clock")));
  }
}

TEST_F(LostSound, JoinedFilesAndTheirTagsAreWhole) {
  const std::string sine = "-f lavfi -i sine=d=2:r=16000 -metadata title=a ";
  // A tag of 64 kB, whose picture is full of false frame headers.
  const std::string cover = std::string("ID3\3\0\0\0\4\0\0", 10) + std::string(10, '\0') + random_bytes(65'526);
  const std::string ape_footer = std::string("APETAGEX\xd0\7\0\0\x20\0\1\0", 16) + std::string(16, '\0');
  for (const auto& [name, arguments] : {std::pair("a.mp3", "-write_id3v1 1"),
                                        {"b.mp3", "-id3v2_version 0"},
                                        {"a.aac", "-write_id3v2 1 -write_apetag 1"}}) {
    const std::string bytes = ffmpeg(sine + arguments, name);
    std::string joined;
    for (int i = 0; i < 20; ++i) joined += bytes;
    expect_whole(name, joined, 42, 2);  // Each part keeps its encoder's delay and padding.
    expect_whole(name, (bytes + cover).append(bytes), 4.2, 0.3);
    expect_whole(name, (bytes + std::string(1 << 16, 'x')).append(ape_footer), 2.1, 0.2);
  }
  for (const std::string name : {"a.ogg", "a.opus"}) {
    const std::string first = ffmpeg("-f lavfi -i sine=d=5:r=16000", name);
    expect_whole(name, first + ffmpeg(sine, name), 7, 0.1);
  }
}

TEST_F(LostSound, ALengthThatWasOnlyGuessedForAPipeIsNoLoss) {
  ffmpeg("-f lavfi -i sine=d=6:r=16000 -c:a flac", "a.mka");
  for (const std::string format : {"matroska", "webm", "avi"}) {
    expect_whole("piped", ffmpeg("-ss 3 -i a.mka -seekable 0 -f " + format, "piped"), 3, 0.15);
  }
}

TEST_F(LostSound, AnEditListIsNoLoss) {
  ffmpeg("-f lavfi -i sine=d=6:r=16000", "a.m4a");
  expect_whole("b.m4a", ffmpeg("-ss 2.5 -i a.m4a -t 2 -c copy", "b.m4a"), 2, 0.1);
}

TEST_F(LostSound, ACutAfterTheSoundHasEndedIsNoLoss) {
  const std::string video = "-f lavfi -i testsrc=s=32x32:r=5:d=20 -f lavfi -i sine=d=1:r=16000 -c:v mpeg4 -c:a aac ";
  for (const std::string name : {"a.mkv", "a.mp4"}) {
    const std::string bytes = ffmpeg(video + "-movflags +faststart", name);
    expect_whole(name, bytes.substr(0, bytes.size() * 3 / 4), 1, 0.15);
  }
}

TEST_F(LostSound, TheSilenceFramesOfAmrTakeTheirTime) {
  const std::string speech = '\x3c' + random_bytes(31);
  const std::string pause = '\x44' + std::string(5, '\0') + std::string(7, '\x7c');  // Comfort noise, then no data.
  std::string bytes = "#!AMR\n";
  for (int i = 0; i < 10; ++i) bytes.append(speech).append(speech).append(pause);
  expect_whole("a.amr", bytes, 2, 0.001);
}

}  // namespace
}  // namespace fluister
