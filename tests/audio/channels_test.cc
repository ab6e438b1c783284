#include "audio/decoding_fixture.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Channels : public DecodingFixture {
 protected:
  static std::string source(const std::string& channels) {
    return " -f lavfi -i \"aevalsrc=" + channels + ":d=2:s=48000\" ";
  }

  // Between two times.
  float peak_of(const char* file, double start = 0.2, double end = 1.8) {
    const std::vector<float> samples = decode(file);
    EXPECT_NEAR(seconds_of(samples), 2, 0.002);
    return *std::max_element(&samples.at(start * kSampleRate), &samples.at(end * kSampleRate));
  }
};

TEST_F(Channels, ATrackAndAChannelCanBeChosen) {
  ffmpeg(source("0.1") + source("0.2|0.4") + "-map 0 -map 1 -metadata:s:1 language=nld -c:a flac", "two.mka");
  options.track = 0;
  EXPECT_NEAR(peak_of("two.mka"), 0.1, 0.001);
  options.track = 1;
  EXPECT_NEAR(peak_of("two.mka"), 0.3, 0.001);
  EXPECT_EQ(open_audio("two.mka", options)->channels(), 2);
  options.channel = 1;
  EXPECT_NEAR(peak_of("two.mka"), 0.4, 0.001);
  options.channel = 2;
  EXPECT_THAT([&] { decode("two.mka"); }, throws_error(ErrorKind::bad_audio, "no channel 2: it has 2"));
  options.track = 2;
  EXPECT_THAT([&] { decode("two.mka"); }, throws_error(ErrorKind::bad_audio, "Choose from: 0, 1 (nld)"));
}

TEST_F(Channels, TheMainTrackIsNotTheOneWithMostBits) {
  ffmpeg(source("0.2*sin(999*t)|0.2*sin(999*t)") + source("0") + "-map 0 -map 1 -c:a mp2 -b:a:0 128k -b:a:1 192k",
         "dub.ts");
  EXPECT_GT(std::ranges::max(decode("dub.ts")), 0.15);
}

TEST_F(Channels, NoChannelOfAFieldRecorderIsLeftOut) {
  for (const int count : {3, 6, 8}) {
    std::string channels;
    for (int channel = 0; channel < count; ++channel) channels += channel == std::min(3, count - 1) ? "0.6|" : "0|";
    channels.pop_back();
    std::string wav = ffmpeg(source(channels), "tracks.wav");
    wav.replace(40, 4, 4, '\0');  // Its mask of loudspeakers.
    folder.write("tracks.wav", wav);
    EXPECT_NEAR(peak_of("tracks.wav"), 0.6 / count, 0.001) << count;
  }
}

TEST_F(Channels, ALayoutWithoutAFrontIsMixedEvenly) {
  ffmpeg(source("0.2|0.4:c=BL+BR"), "rear.wav");
  EXPECT_NEAR(peak_of("rear.wav"), 0.3, 0.001);
}

TEST_F(Channels, APairThatCancelsGivesItsFirstChannelAndAWarning) {
  for (const std::string codec : {"pcm_u8", "pcm_s16le", "pcm_s24le", "wavpack"}) {
    ffmpeg(source("0.5*sin(999*t)|-0.45*sin(999*t)") + "-c:a " + codec, "wrong.mka");
    warnings.clear();
    EXPECT_NEAR(peak_of("wrong.mka"), 0.5, 0.01) << codec;
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("cancel when they are mixed, from 0.0 s")));
  }
}

TEST_F(Channels, HumAndOffsetDoNotHideAPairThatCancels) {
  const auto pair_with = [](const std::string& common) {
    return source(common + "+0.05*sin(4000*t)|" + common + "-0.05*sin(4000*t)");
  };
  for (const std::string common : {"0.3", "0.2*sin(2*PI*50*t)", "0.2*sin(2*PI*60*t)+0.05*sin(2*PI*180*t)+0.1"}) {
    ffmpeg(pair_with(common), "hum.wav");
    options.channel = 0;
    const float first = peak_of("hum.wav", 0.5);
    options.channel.reset();
    warnings.clear();
    EXPECT_NEAR(peak_of("hum.wav", 0.5), first, 0.002) << common;
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("cancel when they are mixed"))) << common;
  }
}

TEST_F(Channels, ASteadyBuzzDoesNotHideSyllablesThatCancel) {
  const std::string voice = "0.1*sin(4000*t)*sin(7*t)";
  const std::string buzz = "0.1*sin(2*PI*450*t)";
  ffmpeg(source(buzz + "+" + voice + "|" + buzz + "-" + voice), "buzz.wav");
  EXPECT_NEAR(peak_of("buzz.wav", 1), 0.2, 0.01);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("cancel when they are mixed")));
}

TEST_F(Channels, OfFourChannelsOnlyTheOneThatCancelsAnotherIsLeftOut) {
  ffmpeg(source("0|0.6*sin(4000*t)|0.06|-0.6*sin(4000*t)"), "four.wav");
  EXPECT_NEAR(peak_of("four.wav"), (0.6 + 0.06) / 3, 0.005);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("Two channels of four.wav cancel")));
}

TEST_F(Channels, FaintSurroundChannelsMayCancel) {
  ffmpeg(source("0|0|0.5*sin(4000*t)|0|0.1*sin(3000*t)|-0.1*sin(3000*t):c=5.1"), "film.wav");
  // FFmpeg's mix gives the centre 1, and each of the other four the square root of a half or a half.
  EXPECT_NEAR(peak_of("film.wav"), 0.5 / (2 + std::numbers::sqrt2), 0.001);
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(Channels, OtherTracksAreListedAndNamedInOneWarning) {
  std::string bytes = ffmpeg(source("0.1") + source("0.2|0.4") + source("0") +
                                 "-map 0 -map 1 -map 2 -metadata:s:1 language=nld -metadata:s:1 title=Guest__mic "
                                 "-disposition:0 default -c:a flac",
                             "three.mka");
  bytes.replace(bytes.find("Guest__") + 5, 2, "\x1b\xff");
  const auto audio = open_audio(folder.write("three.mka", bytes), options);
  EXPECT_THAT(warnings, testing::IsEmpty());
  EXPECT_EQ(audio->track(), 0);
  EXPECT_THAT(audio->tracks(), ElementsAre(testing::FieldsAre("", "", 1, true),
                                           testing::FieldsAre("nld", "Guest ?mic", 2, true), testing::_));
  read_all(*audio);
  EXPECT_THAT(warnings, ElementsAre(testing::EndsWith("--track to choose another: 1 (nld, \"Guest ?mic\"), 2.")));
  options.track = 2;
  EXPECT_EQ(open_audio("three.mka", options)->track(), 2);
  decode_file("three.mka");
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(Channels, AnyOtherPairIsMixed) {
  ffmpeg(source("0.1*sin(999*t)*lt(t\\,1)|0.8*sin(777*t)*gte(t\\,1)-0.1*sin(999*t)*lt(t\\,0.5)"), "changing.wav");
  EXPECT_NEAR(peak_of("changing.wav", 1.2), 0.4, 0.01);
  warnings.clear();
  ffmpeg(source("0|0.8*sin(999*t)"), "right.wav");
  EXPECT_NEAR(peak_of("right.wav"), 0.4, 0.01);
  EXPECT_THAT(warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace fluister
