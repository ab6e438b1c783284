#include <chrono>
#include <thread>

#include "audio/decoding_fixture.h"
#include "base/windows/handles.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

// Standard input is a pipe.
class AudioPipes : public DecodingFixture {
 protected:
  AudioPipes() {
    HANDLE from = nullptr;
    HANDLE to = nullptr;
    expect_done(CreatePipe(&from, &to, nullptr, 0));
    reader.reset(from);
    writer.reset(to);
    SetStdHandle(STD_INPUT_HANDLE, from);
  }
  ~AudioPipes() override { SetStdHandle(STD_INPUT_HANDLE, real_input_); }

  void feed(const std::string& bytes) const {
    DWORD count = 0;
    EXPECT_TRUE(WriteFile(writer.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr));
  }

  OwnedHandle reader{nullptr, CloseHandle};
  OwnedHandle writer{nullptr, CloseHandle};

 private:
  HANDLE real_input_ = GetStdHandle(STD_INPUT_HANDLE);
};

TEST_F(AudioPipes, GiveEveryByteUpToTheirEnd) {
  const std::jthread feeder([this] {
    feed(wav_bytes(tone(50'000), {.claimed_size = 0xffffffff}));
    writer.reset();
  });
  EXPECT_EQ(read_all(*open_standard_input(options)), decode(folder.write("a.wav", wav_bytes(tone(50'000)))));
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(AudioPipes, EmptyStandardInputIsRefused) {
  writer.reset();
  EXPECT_THAT([] { open_standard_input(); }, throws_error(ErrorKind::bad_audio, "standard input is empty"));
}

TEST_F(AudioPipes, CancellationEndsTheWaitForSound) {
  const std::jthread canceller([this] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    cancellation.request();
  });
  EXPECT_THAT([&] { open_standard_input(options); }, throws_error(ErrorKind::cancelled, "Cancelled"));
}

}  // namespace
}  // namespace fluister
