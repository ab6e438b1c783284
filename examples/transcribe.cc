#include <fluister/devices.h>
#include <fluister/error.h>
#include <fluister/hub.h>
#include <fluister/model.h>
#include <fluister/output.h>

#include <iostream>

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "Give a model, such as tiny, and an audio file.\n";
    return 2;
  }
  fluister::ModelOptions loading;
  // Test devices in a helper process, so that a driver crash during a test cannot end this program.
  loading.device.helper = fluister::installed_helper();
  const fluister::Model model(fluister::resolve_model(arguments[1]), loading);

  fluister::TranscribeOptions options;
  options.on_segment = [](const fluister::Segment& segment) { std::cout << fluister::format_segment(segment); };
  model.transcribe(*fluister::open_audio(arguments[2]), options);
} catch (const fluister::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
