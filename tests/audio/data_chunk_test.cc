#include "audio/decoding_fixture.h"

namespace fluister {
namespace {

using namespace std::string_literals;

class DataChunks : public DecodingFixture {
 protected:
  static std::string little_endian(std::uint64_t value, int size = 4) {
    std::string bytes;
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
    return bytes;
  }

  static std::string chunk(const std::string& name, std::size_t size) {
    return name + little_endian(size) + std::string(size, 'x');
  }

  // Each is long enough not to pass for padding.
  static std::vector<std::string> trailers() {
    const std::string list = "LIST" + little_endian(912) + "INFO" + chunk("ICMT", 900);
    const std::string id3 = "ID3\3\0\0\0\0\10\0"s + std::string(1024, '\0');
    return {list,
            "id3 " + little_endian(id3.size()) + id3,
            chunk("bext", 602) + list,
            chunk("Zq_7", 901) + '\0' + list,
            chunk("Zq_7", 901) + list,
            chunk("Zq_7", 901),
            id3,
            id3 + "TAG" + std::string(125, ' ')};
  }

  const std::vector<float> sound = tone(40'000);
};

TEST_F(DataChunks, WhatFollowsTheSoundOfAWavIsNotDecoded) {
  const std::vector<float> expected = decode_bytes("a.wav", wav_bytes(sound)).samples;
  std::vector<std::string> all = trailers();
  all.insert(all.end(), {chunk("Zq_7", 9000).substr(0, 5000), all[0] + "garbage", std::string(2000, '\0')});
  for (const std::string& trailer : all) {
    std::string bytes = wav_bytes(sound) + trailer;
    EXPECT_EQ(decode(folder.write("wrong-riff-size.wav", bytes)), expected) << trailer.substr(0, 4);
    bytes.replace(4, 4, little_endian(bytes.size() - 8));
    EXPECT_EQ(decode(folder.write("a.wav", bytes)), expected) << trailer.substr(0, 4);
  }
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(DataChunks, AWavOfOddSizeMayLackItsPadByte) {
  const std::string padded = ffmpeg("-f lavfi -i sine=r=16000 -af atrim=end_sample=8001 -c:a pcm_u8", "a.wav");
  for (const std::string& start : {padded, padded.substr(0, padded.size() - 1)}) {
    for (const std::string& trailer : trailers())
      EXPECT_EQ(decode_bytes("a.wav", start + trailer).samples.size(), 8001U);
  }
}

TEST_F(DataChunks, AWavIsReadPastAStaleSizeUpToItsTrailingChunks) {
  const std::vector<float> expected = decode_bytes("a.wav", wav_bytes(sound)).samples;
  std::vector<std::string> all = trailers();
  all.emplace_back();
  for (const std::uint32_t claim : {0U, 2U, 16'000U, 70'000U}) {
    for (const std::string& trailer : all) {
      const auto path = folder.write("a.wav", wav_bytes(sound, {.claimed_size = claim}) + trailer);
      EXPECT_EQ(decode(path), expected) << claim << ", " << trailer.substr(0, 4);
      EXPECT_NEAR(open_audio(path)->expected_seconds().value_or(0), 2.5, 0.1);
    }
  }
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(DataChunks, OtherPcmFormatsAreReadPastAStaleSizeToo) {
  const std::string samples = ffmpeg("-f lavfi -i sine=r=16000:d=2 -f s16le", "a.raw");
  for (const std::string format : {"aiff", "caf", "w64", "wav -rf64 always"}) {
    const std::string bytes = ffmpeg("-f lavfi -i sine=r=16000:d=1 -c:a pcm_s16le -f " + format, "a");
    const Decoded decoded = decode_bytes("a", bytes + samples);
    EXPECT_EQ(decoded.seconds(), 3) << format;
    EXPECT_NEAR(std::ranges::max(std::span(decoded.samples).last(8000)), 0.125, 0.001) << format;
    EXPECT_THAT(warnings, testing::IsEmpty()) << format;
  }
  const std::string tagged =
      ffmpeg("-f lavfi -i sine=d=1 -write_id3v2 1 -metadata title=" + std::string(900, 'x'), "a.aiff");
  EXPECT_EQ(decode_bytes("a.aiff", tagged).seconds(), 1);
}

TEST_F(DataChunks, ASecondWavThatWasAppendedWholeIsReportedAsLost) {
  const Decoded decoded = decode_bytes("a.wav", wav_bytes(sound) + wav_bytes(sound));
  EXPECT_THAT(decoded.lost, testing::ElementsAre(testing::FieldsAre(2.5, testing::DoubleNear(5, 0.01))));
}

}  // namespace
}  // namespace fluister
