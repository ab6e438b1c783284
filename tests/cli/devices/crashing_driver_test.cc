#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class CrashingDriver : public CommandLine, public testing::WithParamInterface<std::string> {
 protected:
  CrashingDriver() {
    folder.write("driver.json", R"({"file_format_version": "1.0.0", "ICD": {"library_path": ")" FLUISTER_CRASHING_DRIVER
                                R"(", "api_version": "1.3.0"}})");
    prelude = "export VK_ICD_FILENAMES=$PWD/driver.json REAL_DRIVER=libvulkan_lvp.so FLUISTER_CACHE=cache FAULT=" +
              GetParam() + "; ";
  }
};

TEST_P(CrashingDriver, TheVariantIsSkippedAndTheGpuIsUsed) {
  const Outcome outcome =
      run(kQuick +
          "word.opus -f json --device vulkan --device-timeout 100 --device-option attention=plain-16x4 "
          "--device-option steps=plain-64 --device-option speed=5000");
  ASSERT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr("(failed here: products=plain-columns)"));
  EXPECT_THAT(contents("word.json"), AllOf(HasSubstr("Yes"), HasSubstr(R"("encode":"vulkan","decode":"vulkan")")));
}

INSTANTIATE_TEST_SUITE_P(Vulkan, CrashingDriver, testing::Values("crash", "reset"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace fluister
