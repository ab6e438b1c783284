#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace fluister::bench {

// Joins a manifest's clips of one language, in order, into windows of at most 28 s.
class DenseWindows {
 public:
  DenseWindows(std::filesystem::path manifest, std::string language);

  const std::string& language() const { return language_; }

  // Returns the samples of the next window. Throws if the manifest has no clips left.
  std::vector<float> next();

 private:
  // Returns an empty vector at the end of the manifest.
  std::vector<float> next_clip();

  std::filesystem::path manifest_;
  std::string language_;
  std::ifstream lines_;
  std::vector<float> waiting_;  // The clip that did not fit in the last window.
};

}  // namespace fluister::bench
