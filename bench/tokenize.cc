// Reads a JSON array of texts, and writes a JSON array with the tokens of each text.

#include <exception>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "fluister/hub.h"
#include "fluister/model.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: fluister-tokenize MODEL < TEXTS.json\n";
    return 2;
  }
  try {
    const fluister::Model model(fluister::resolve_model(argv[1]));
    std::vector<std::vector<fluister::Token>> tokens;
    for (const auto& text : nlohmann::json::parse(std::cin).get<std::vector<std::string>>()) {
      tokens.push_back(model.tokenize(text));
    }
    std::cout << nlohmann::json(tokens) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "fluister-tokenize: " << error.what() << '\n';
    return 1;
  }
}
