#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "audio/decoding_fixture.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using AudioNames = DecodingFixture;

// Counts the connections to a port of its own on this machine, and hangs up on each.
class LocalListener {
 public:
  LocalListener() {
    sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_, generic, size) != 0 || listen(socket_, 8) != 0 || getsockname(socket_, generic, &size) != 0) {
      throw std::runtime_error("Cannot listen on the loopback interface.");
    }
    url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::thread([this] {
      for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) ++connections;
    });
  }
  ~LocalListener() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  std::string url;
  std::atomic<int> connections = 0;

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::thread thread_;
};

TEST_F(AudioNames, ANameIsNeverAnAddress) {
  const LocalListener listener;
  for (const std::string& name : std::vector<std::string>{listener.url + "/a.wav", "concat:a|b", "pipe:0", "file:a.wav",
                                                          "-", "12:30 %d 100%.wav", "Тест ö 音/a.wav"}) {
    EXPECT_THAT([&] { open_audio(name); }, throws_error(ErrorKind::file, "No such file"));
    folder.write(name, wav_bytes(tone(100)));
    EXPECT_EQ(decode(name).size(), 100U) << name;
  }
  EXPECT_EQ(listener.connections, 0);
}

TEST_F(AudioNames, APlaylistReachesLocalFilesOnly) {
  const LocalListener listener;
  const auto playlist = [](const std::string& part) {
    return "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + part + "\n#EXT-X-ENDLIST\n";
  };
  ffmpeg("-f lavfi -i sine=d=1", "a.ts");
  EXPECT_NEAR(seconds_of(decode(folder.write("local.m3u8", playlist("a.ts")))), 1.0, 0.05);

  const std::string remote = listener.url + "/a.ts";
  for (const auto& path : {folder.write("remote.m3u8", playlist(remote)),
                           folder.write("remote.ffconcat", "ffconcat version 1.0\nfile " + remote + "\n")}) {
    EXPECT_THAT([&] { open_audio(path); }, throws_error(ErrorKind::bad_audio, "is not audio"));
  }
  EXPECT_EQ(listener.connections, 0);
}

}  // namespace
}  // namespace fluister
