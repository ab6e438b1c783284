#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "audio/decoding_fixture.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using testing::IsEmpty;

class AudioPipes : public DecodingFixture {
 protected:
  ~AudioPipes() override {
    dup2(real_input_, STDIN_FILENO);
    close(real_input_);
  }

  static void use_as_standard_input(int descriptor) {
    dup2(descriptor, STDIN_FILENO);
    close(descriptor);
  }

  // Makes a named pipe, and a thread that writes `bytes` to it.
  static std::jthread feed_pipe(const char* name, std::string bytes) {
    std::signal(SIGPIPE, SIG_IGN);
    std::filesystem::remove(name);
    EXPECT_EQ(mkfifo(name, 0600), 0);
    return std::jthread([name, bytes = std::move(bytes)] { std::ofstream(name, std::ios::binary) << bytes; });
  }

  std::jthread cancel_soon() {
    return std::jthread([this] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      cancellation.request();
    });
  }

 private:
  int real_input_ = dup(STDIN_FILENO);
};

TEST_F(AudioPipes, AWavWithAPlaceholderLengthGivesItsTrueOne) {
  const std::vector<float> expected = decode(folder.write("true.wav", wav_bytes(tone(50'000))));
  for (const std::uint32_t claim : {0xffffffffU, 0x7ffff000U, 0x80000000U, 0U}) {
    SCOPED_TRACE(claim);
    const std::string bytes = wav_bytes(tone(50'000), {.claimed_size = claim});
    const auto file = open_audio(folder.write("a.wav", bytes), options);
    EXPECT_NEAR(file->expected_seconds().value_or(0), seconds_of(expected), 0.01);
    EXPECT_EQ(read_all(*file), expected);

    const std::jthread writer = feed_pipe("pipe", bytes);
    use_as_standard_input(open("pipe", O_RDONLY));
    const auto input = open_standard_input(options);
    EXPECT_EQ(input->expected_seconds(), std::nullopt);
    EXPECT_EQ(read_all(*input), expected);
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(AudioPipes, AWavEndsWithItsSoundWhateverItsHeaderSays) {
  const std::vector<float> expected = decode(folder.write("true.wav", wav_bytes(tone(90'000))));
  const std::string list("LIST\4\0\0\0INFO", 12);
  for (const std::uint32_t claim : {180'000U, 100'000U, 1000U, 0xffffffffU}) {
    for (const std::string& trailer : {std::string(), list}) {
      const std::jthread writer = feed_pipe("pipe", wav_bytes(tone(90'000), {.claimed_size = claim}) + trailer);
      EXPECT_EQ(decode("pipe"), expected) << claim << ", " << trailer.size();
    }
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(AudioPipes, APipeShowsTheSameLossesAsAFile) {
  for (const std::string name : {"a.mp3", "a.aac", "a.flac", "a.opus", "a.webm", "a.wma", "a.ts"}) {
    std::string bytes = ffmpeg("-f lavfi -i anoisesrc=d=16:seed=1:r=16000 -compression_level 5", name);
    bytes.replace(bytes.size() / 5, bytes.size() / 5, bytes.size() / 5, '\0');
    bytes.resize(bytes.size() * 4 / 5);
    const Decoded file = decode_bytes(name, bytes);
    const std::jthread writer = feed_pipe("pipe", bytes);
    const Decoded piped = decode_file("pipe");
    ASSERT_THAT(file.lost, testing::Not(IsEmpty())) << name;
    ASSERT_EQ(piped.lost.size(), file.lost.size()) << name;
    EXPECT_NEAR(piped.lost.front().start, file.lost.front().start, 0.1) << name;
    EXPECT_NEAR(piped.lost.back().end, file.lost.back().end, 0.1) << name;
  }
}

TEST_F(AudioPipes, ANamedPipeIsReadLikeAFile) {
  const std::jthread writer = feed_pipe("pipe", ffmpeg("-f lavfi -i sine=d=1", "a.flac"));
  EXPECT_EQ(decode("pipe"), decode("a.flac"));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(AudioPipes, AnMp4WithItsIndexAtTheEndNeedsAFile) {
  const std::jthread writer = feed_pipe("pipe", ffmpeg("-f lavfi -i anoisesrc=d=10:seed=1 -c:a alac", "a.m4a"));
  EXPECT_THAT([&] { open_audio("pipe"); }, throws_error(ErrorKind::bad_audio, "Save it to a file"));

  use_as_standard_input(open("a.m4a", O_RDONLY));
  EXPECT_EQ(seconds_of(read_all(*open_standard_input())), 10.0);
}

TEST_F(AudioPipes, EmptyStandardInputIsRefused) {
  use_as_standard_input(open("/dev/null", O_RDONLY));
  EXPECT_THAT([] { open_standard_input(); }, throws_error(ErrorKind::bad_audio, "standard input is empty"));
}

TEST_F(AudioPipes, CancellationEndsTheWaitForAWriter) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  const std::jthread canceller = cancel_soon();
  EXPECT_THAT([&] { open_audio("pipe", options); }, throws_error(ErrorKind::cancelled, "Cancelled"));
}

TEST_F(AudioPipes, CancellationEndsTheWaitForMoreSound) {
  const std::jthread writer = feed_pipe("pipe", wav_bytes(tone(20 * kSampleRate), {.claimed_size = 0xffffffff}));
  const int idle_writer = open("pipe", O_RDWR);  // So the pipe never ends.
  const auto source = open_audio("pipe", options);
  std::vector<float> samples(19 * kSampleRate);
  EXPECT_EQ(source->read(samples), samples.size());

  const std::jthread canceller = cancel_soon();
  EXPECT_THAT([&] { source->read(samples); }, throws_error(ErrorKind::cancelled, "Cancelled"));
  close(idle_writer);
}

TEST_F(AudioPipes, AFailedReadIsAnErrorAndNotTheEnd) {
  // A socket whose peer closes with a byte unread gives what was sent, and then ECONNRESET.
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  ASSERT_EQ(write(ends[0], "x", 1), 1);
  use_as_standard_input(ends[0]);
  const std::jthread writer([&] {
    const std::string bytes = wav_bytes(tone(20 * kSampleRate), {.claimed_size = 0xffffffff});
    EXPECT_EQ(send(ends[1], bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
    close(ends[1]);
  });
  const auto source = open_standard_input(options);
  EXPECT_THAT([&] { read_all(*source); }, throws_error(ErrorKind::file, "Cannot read standard input"));
}

}  // namespace
}  // namespace fluister
