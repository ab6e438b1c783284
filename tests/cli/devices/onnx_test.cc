#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class OnnxCommandLine : public CommandLine {
 protected:
  OnnxCommandLine() {
    prelude = "WHEEL='" FLUISTER_TEST_ONNXRUNTIME R"('; export FLUISTER_ONNXRUNTIME="$WHEEL/onnxruntime/capi"; )";
  }

  // The only Python on the PATH is the one in the folder "python".
  const std::string searching =
      R"sh(unset FLUISTER_ONNXRUNTIME; FLUISTER_CACHE="$PWD/it's" PATH="$PWD/python/bin" "$(command -v fluister)" )sh";
};

TEST_F(OnnxCommandLine, AProviderThatComesWithARuntimeGetsThatRuntime) {
  folder.write("modules/libonnxruntime.so", "bundled");
  for (const char* name : {"libonnxruntime.so.1", "libonnxruntime_providers_cuda.so"})
    folder.write(std::string("it's/onnx/onnxruntime/capi/") + name, "from the package");
  EXPECT_THAT(run("export FLUISTER_MODULES=$PWD/modules; " + searching + "word.opus --device cuda").errors,
              HasSubstr("capi/libonnxruntime.so.1"));
}

TEST_F(OnnxCommandLine, VerifyPasses) {
  const Outcome outcome = run("fluister verify -m tiny --small --device onnx:cpu");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.output << outcome.errors;
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("ONNX Runtime 1."), HasSubstr("project, align")));
}

TEST_F(OnnxCommandLine, GivesTheWordsOfCpuAtEachPrecision) {
  const std::string command = "fluister -m tiny -l en $CLIPS/sample.opus --word-timestamps -f txt,json ";
  run(command + "--device cpu");
  const std::string expected = contents("sample.txt");
  ASSERT_THAT(expected, HasSubstr("bread for the children"));
  for (const char* flags : {"--device onnx:cpu --padding frozen", "--encoder-device onnx:cpu --precision float16",
                            "--encoder-device onnx:cpu --precision int8"}) {
    const Outcome outcome = run(command + flags);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.errors;
    EXPECT_EQ(contents("sample.txt"), expected) << flags;
    EXPECT_THAT(contents("sample.json"),
                AllOf(HasSubstr(R"("encode":"onnx:cpu")"), ContainsRegex(R"("word":" water","start":4\.[0-3])")));
    EXPECT_EQ(count_of("The padding is full", outcome.errors), count_of("frozen", flags));
  }
}

TEST_F(OnnxCommandLine, SaysWhatIsMissingAndFindsItOnceItIsInstalled) {
  const std::string missing = run(searching + "devices --verbose").output;
  EXPECT_THAT(
      missing,
      ContainsRegex(R"(qnn: ONNX Runtime is missing.* pip install .*it'\\''s/onnx' onnxruntime onnxruntime-qnn)"));

  for (const std::string packages : {"it's/onnx", "python/lib/python3.99/site-packages"}) {
    std::filesystem::create_directories(folder / "python/bin");
    std::filesystem::create_directories(folder / packages);
    std::filesystem::create_directory_symlink(FLUISTER_TEST_ONNXRUNTIME "/onnxruntime",
                                              folder / packages / "onnxruntime");
    EXPECT_THAT(run(searching + "devices --verbose").output,
                AllOf(HasSubstr("usable    onnx:cpu"),
                      HasSubstr("qnn: Its provider (libonnxruntime_providers_qnn.so) is missing")))
        << packages;
    std::filesystem::remove(folder / packages / "onnxruntime");
  }
}

TEST_F(OnnxCommandLine, WrongFilesAreNamed) {
  folder.write("libonnxruntime.so", "text");
  for (const auto& [command, message] : {
           std::pair{"FLUISTER_ONNXRUNTIME=nowhere fluister word.opus --device cuda",
                     "is not in FLUISTER_ONNXRUNTIME=nowhere"},
           {"FLUISTER_ONNXRUNTIME=. fluister word.opus --device onnx:cpu", "Cannot load ONNX Runtime"},
           {"FLUISTER_ONNX_PLUGINS=a:b fluister word.opus --device qnn", "is not in FLUISTER_ONNX_PLUGINS=a:b"},
           {"fluister word.opus --device onnx:./absent.so", "There is no file ./absent.so"},
           {"fluister word.opus --device onnx:./word.opus", "onnx:./word.opus cannot start"},
           {"fluister word.opus --device directml:1", "DirectML is part of Windows"},
       }) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.exit_code, 1) << command;
    EXPECT_THAT(outcome.errors, HasSubstr(message));
  }
}

TEST_F(OnnxCommandLine, AutoSkipsOnnxFloat32OnTheCpu) {
  const Outcome outcome = run("FLUISTER_CACHE=cache " + kQuick + "--retest-devices --verbose word.opus");
  EXPECT_THAT(outcome.output, HasSubstr("Yes"));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("auto: skipping onnx:cpu"), Not(HasSubstr("warning"))));
}

}  // namespace
}  // namespace fluister
