#include "audio/decoding_fixture.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using AudioNames = DecodingFixture;

TEST_F(AudioNames, NeedNoCodePage) {
  for (const char* name : {"-", "%d 100%.wav", "Тест ö 音\\a.wav", "🎤.wav"}) {
    EXPECT_THAT([&] { open_audio(name); },
                throws_error(ErrorKind::file, std::make_error_code(std::errc::no_such_file_or_directory).message()));
    folder.write(name, wav_bytes(tone(100)));
    EXPECT_EQ(decode(name).size(), 100U) << name;
  }
}

// The other tests would pass if writing and reading garbled a name alike.
TEST_F(AudioNames, AreThoseThatWindowsHas) {
  folder.write(L"Тест ö 🎤.wav", wav_bytes(tone(100)));
  EXPECT_EQ(decode("Тест ö 🎤.wav").size(), 100U);
  EXPECT_EQ(std::filesystem::path("Тест ö 🎤").native(), L"Тест ö 🎤");
}

TEST_F(AudioNames, APlaylistFindsItsPartsBesideIt) {
  folder.write("音/a.ts", ffmpeg("-f lavfi -i sine=d=1", "a.ts"));
  const auto playlist =
      folder.write("音/a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n");
  std::filesystem::remove("a.ts");
  EXPECT_NEAR(seconds_of(decode(playlist)), 1.0, 0.05);
}

}  // namespace
}  // namespace fluister
