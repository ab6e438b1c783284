// libFuzzer's entry points. scripts/fuzz names the target, and the folder for its seeds.

#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.h"
#include "model/model_files.h"

namespace {
const fluister::FuzzTarget* target = nullptr;
}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* name = std::getenv("FUZZ_TARGET");
  const char* corpus = std::getenv("FUZZ_CORPUS");
  if (name == nullptr || corpus == nullptr) std::abort();
  target = std::string_view(name) == "model" ? &fluister::kModelTarget : &fluister::kGrammarTarget;
  if (std::string_view(name) == "parakeet") target = &fluister::kParakeetTarget;
  if (std::string_view(name) == "speakers") target = &fluister::kSpeakersTarget;
  int number = 0;
  for (const std::string& seed : target->seeds())
    fluister::write_contents(std::filesystem::path(corpus) / std::to_string(++number), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  target->run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
