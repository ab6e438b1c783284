#include "fluister/error.h"
#include "live/microphone.h"

namespace fluister::live {
namespace {

[[noreturn]] void fail_without_miniaudio() {
  throw Error(
      ErrorKind::device,
      "This build has no microphone, which needs miniaudio (docs/build.md). Pipe audio into 'fluister live -'.");
}

}  // namespace

std::vector<std::string> microphone_names() { fail_without_miniaudio(); }

struct Microphone::State {};

Microphone::Microphone(std::optional<int>, const std::filesystem::path&) { fail_without_miniaudio(); }
Microphone::~Microphone() = default;
std::string Microphone::name() const { fail_without_miniaudio(); }
void Microphone::start(LiveTranscriber&) { fail_without_miniaudio(); }
void Microphone::stop() { fail_without_miniaudio(); }
void Microphone::check() { fail_without_miniaudio(); }

}  // namespace fluister::live
