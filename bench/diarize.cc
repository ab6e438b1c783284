// Diarizes files without transcribing them, for bench/run speakers. It prints a line of JSON for each file.

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/timing_sheet.h"
#include "fluister/hub.h"

int main(int count, char** arguments) try {
  if (count < 4) throw std::invalid_argument("Usage: fluister-diarize EMBEDDING_MODEL THREADS FILE...");
  const fluister::SpeakerModel model(fluister::resolve_speaker_models(arguments[1]), std::stoi(arguments[2]));
  for (const char* file : std::span(arguments, count).subspan(3)) {
    fluister::Stopwatch watch;
    nlohmann::json turns = nlohmann::json::array();
    for (const auto& [start, end, speaker] : model.diarize(*fluister::open_audio(file)))
      turns.push_back({start, end, speaker});
    std::cout << nlohmann::json{{"seconds", watch.lap()}, {"turns", turns}} << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
