#pragma once

#include <array>
#include <optional>
#include <string_view>

// whisper.cpp's numbers for a model's size and for the type of its file.
namespace fluister::whisper_cpp {

struct ModelSize {
  const char* name;
  int encoder_layers;
};
inline constexpr auto kModelSizes =
    std::to_array<ModelSize>({{"unknown", 0}, {"tiny", 4}, {"base", 6}, {"small", 12}, {"medium", 24}, {"large", 32}});

inline int size_number_of(int encoder_layers) {
  for (int number = 0; number < std::ssize(kModelSizes); ++number) {
    if (kModelSizes[number].encoder_layers == encoder_layers) return number;
  }
  return 0;
}

struct FileType {
  std::string_view name;  // The last word of ModelInfo::format.
  int number;
  bool is_quantized = true;
};
inline constexpr auto kFileTypes = std::to_array<FileType>({{"f32", 0, false},
                                                            {"f16", 1, false},
                                                            {"q2_K", 10},
                                                            {"q3_K", 11},
                                                            {"q4_0", 2},
                                                            {"q4_1", 3},
                                                            {"q4_K", 12},
                                                            {"q5_0", 8},
                                                            {"q5_1", 9},
                                                            {"q5_K", 13},
                                                            {"q6_K", 14},
                                                            {"q8_0", 7}});

inline std::optional<int> file_type_of(std::string_view format) {
  for (const FileType& type : kFileTypes) {
    if (format.substr(format.find(' ') + 1) == type.name) return type.number;
  }
  return std::nullopt;
}

}  // namespace fluister::whisper_cpp
