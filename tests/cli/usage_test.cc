// Tests of what happens before a model is loaded. A local fake hub shows whether a download has begun.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "cli/command_line_fixture.h"
#include "hub/fake_hub.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;

class Usage : public CommandLine {
 protected:
  Usage() { hub.serve(whisper_repository()); }

  std::string with_hub(const std::string& command) const {
    return fmt::format(
        "unset HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_HUB_OFFLINE TRANSFORMERS_OFFLINE; export HF_HOME=home "
        "HF_HUB_DISABLE_IMPLICIT_TOKEN=1 no_proxy=127.0.0.1 HF_ENDPOINT={}; {}",
        hub.endpoint(), command);
  }

  void expect_refusal(const std::string& command, int exit_code, const std::string& cause) {
    SCOPED_TRACE(command);
    const Outcome outcome = run(with_hub(command));
    EXPECT_EQ(outcome.exit_code, exit_code);
    EXPECT_EQ(outcome.output, "");
    EXPECT_THAT(outcome.errors, AllOf(MatchesRegex("fluister: error: [^\n]*\n"), HasSubstr(cause)));
    EXPECT_THAT(hub.take_requests(), IsEmpty());
  }

  FakeHub hub;
};

TEST_F(Usage, HelpAndVersionGoToStandardOutput) {
  for (const auto& [flags, pattern] : {std::pair("--help-all", "--beam-size"),
                                       {"transcribe -h", "--output-dir"},
                                       {"models --help", "models pull"},
                                       {"bench --help-all", "--json.*--max-memory"},
                                       {"convert --help", "ggml:q5_0"},
                                       {"--version", "^fluister [0-9]+\\.[0-9]+\\.[0-9]+\n$"}}) {
    const Outcome outcome = run(std::string("fluister ") + flags);
    EXPECT_EQ(outcome.exit_code, 0) << flags;
    EXPECT_THAT(outcome.output, ContainsRegex(pattern));
    EXPECT_EQ(outcome.errors, "");
  }
}

TEST_F(Usage, ABadFlagIsOneLineAndExitCode2) {
  for (const auto& [flags, cause] : {std::pair("--colour", "Unknown flag --colour"),
                                     {"-x", "Unknown flag -x"},
                                     {"--model", "--model"},
                                     {"--model ''", "--model: The value is empty"},
                                     {"--model smal", "Unknown model 'smal'"},
                                     {"--model models/ggml-base.bin", "models/ggml-base.bin"},
                                     {"--language klingon", "klingon"},
                                     {"--task sing", "--task: Unknown task 'sing'"},
                                     {"--beam-size five", "--beam-size: 'five' is not a whole number"},
                                     {"--beam-size=", "--beam-size: '' is not"},
                                     {"--beam-size 0", "beam size is 0"},
                                     {"--beam-size 99999999999", "out of range"},
                                     {"--best-of 33", "33"},
                                     {"--patience nan", "--patience"},
                                     {"--length-penalty 2", "length penalty is 2"},
                                     {"--temperature -1", "temperature is -1"},
                                     {"--temperature-increment 1e-9", "step of the temperature"},
                                     {"--logprob-threshold 0,5", "--log-probability-threshold"},
                                     {"--threads -1", "-1"},
                                     {"--precision int4", "bfloat16 or float32"},
                                     {"--device abacus", "abacus"},
                                     {"--instruction-set mmx", "mmx"},
                                     {"--max-memory 600", "--max-memory: '600' is not a size with a unit"},
                                     {"--max-memory 0G", "--max-memory: 0G is out of range"},
                                     {"--stretch 0", "stretch"},
                                     {"--stretch 17", "17"},
                                     {"--stretch 1.5", "--stretch: '1.5' is not a whole number"},
                                     {"--padding none", "--padding: Unknown padding 'none'"},
                                     {"--beam-pruning yes", "--beam-pruning: Unknown beam pruning 'yes'"},
                                     {"--merging yes", "--merging: Unknown merging 'yes'"},
                                     {"--format txt,doc", "'doc'"},
                                     {"--format txt,", "''"},
                                     {"-o - -f txt -f srt", "one format"},
                                     {"-o - -f srt word.opus", "one input"},
                                     {"- -", "only once"}}) {
    expect_refusal(std::string("fluister -q word.opus ") + flags, 2, cause);
  }
  expect_refusal("FLUISTER_INSTRUCTION_SET=mmx fluister word.opus", 2, "mmx");
  expect_refusal("fluister -q", 2, "fluister --help");
  expect_refusal("fluister models pull", 2, "pull MODEL");
  expect_refusal("fluister models pull tiny -o out", 2, "--output-dir goes only with");
  expect_refusal("fluister models remove tiny --prepare", 2, "--prepare goes only with");
  expect_refusal("fluister models pull tiny --prepare -o -", 2, "Name a folder");
  expect_refusal("fluister models pull tiny --prepare --instruction-set mmx", 2, "mmx");
  expect_refusal("fluister models pull tiny --prepare --precision float32", 2, "int8");
  expect_refusal("fluister models pull one/model other/model --prepare", 2, "both be prepared in ./model");
  expect_refusal("mkdir mine; fluister models pull mine/ --prepare", 2, "./mine is the model itself");
  expect_refusal("fluister bench word.opus", 2, "word.opus");
  expect_refusal("fluister bench --device abacus", 2, "abacus");
  expect_refusal("fluister bench --shape huge", 2, "Choose from: tiny");
  expect_refusal("fluister bench op -q softmax", 2, "Choose from: conv1d, embed");
  expect_refusal("fluister bench op linear store", 2, "one op");
  expect_refusal("fluister devices cpu", 2, "only flags");
  expect_refusal("fluister devices --instruction-set mmx", 2, "mmx");
  expect_refusal("fluister verify -q --device abacus", 2, "abacus");
  expect_refusal("fluister verify --model smal", 2, "Unknown model");
  expect_refusal("fluister convert tiny -o a.bin", 2, "--to");
  expect_refusal("fluister convert tiny --to gguf -o a.bin", 2, "gguf");
  expect_refusal("fluister convert tiny --to ggml:f16 -o .", 2, "is a folder");
}

TEST_F(Usage, BadInputsAndFoldersFailBeforeTheDownload) {
  folder.write("text.wav", "This is no sound.\n");
  expect_refusal("fluister -q text.wav", 1, "text.wav is not audio");
  expect_refusal("ffmpeg -v error -f lavfi -i color=s=16x16:d=1 -c:v mpeg4 mute.mp4; fluister -q mute.mp4", 1,
                 "no sound track");
  expect_refusal("fluister -q - <text.wav", 1, "standard input");
  expect_refusal("fluister -q - <&-", 1, "standard input");
  expect_refusal("fluister -q '[a,b]'", 1, "[a,b]");
  expect_refusal("fluister -q -- --help", 1, "--help");
  expect_refusal("fluister -q --prompt= missing.wav", 1, "missing.wav");
  expect_refusal("fluister -q 'red\033[31m\nname'", 1, "red [31m name");
  expect_refusal("fluister -q word.opus -o text.wav/out", 1, "folder text.wav/out: Not a directory");
  expect_refusal("fluister -q word.opus -o /proc", 1, "Cannot write in the folder /proc: ");
  expect_refusal("fluister models pull tiny --prepare -o text.wav/out", 1, "text.wav/out");
  expect_refusal("fluister convert tiny --to ggml:f16 -o text.wav/a.bin", 1, "text.wav");
}

TEST_F(Usage, TheBannerOfANamedDeviceComesBeforeTheDownload) {
  const Outcome outcome =
      run(with_hub("fluister -m someone/model --device cpu -t 1 --instruction-set portable word.opus"));
  EXPECT_THAT(outcome.errors, ContainsRegex("^Model someone/model on cpu.*portable, int8, 1 thread\n"
                                            "Downloading someone/model into home/hub\n.*fluister: error: "));
  EXPECT_EQ(outcome.exit_code, 1);  // The repository holds no real weights.
}

TEST_F(Usage, PullsListsAndRemovesModels) {
  const Outcome pulled = run(with_hub("fluister models pull nobody/nothing someone/model"));
  EXPECT_EQ(pulled.exit_code, 1);
  EXPECT_THAT(pulled.errors, HasSubstr("error: No model nobody/nothing"));
  EXPECT_EQ(pulled.output, "home/hub/models--someone--model/snapshots/" + std::string(40, 'a') + "\n");
  EXPECT_THAT(run(with_hub("fluister models list")).output, MatchesRegex("- +someone/model +200 kB\n"));
  EXPECT_EQ(run(with_hub("fluister models remove someone/model")).exit_code, 0);
  EXPECT_EQ(run(with_hub("fluister models list")).output, "");
  EXPECT_EQ(run(with_hub("fluister models remove someone/model")).exit_code, 1);
}

TEST_F(Usage, CtrlCEndsADownload) {
  FakeHub::Repository repository = whisper_repository();
  repository.stalls = true;
  hub.serve(repository);
  Shell shell(folder.path(), with_hub("exec fluister -q -m someone/model word.opus"));
  ASSERT_TRUE(
      shell.wait_until([&] { return testing::Value(hub.take_downloads(), testing::Contains("model.safetensors")); }));
  shell.send(SIGINT);
  const Outcome outcome = shell.finish();
  EXPECT_EQ(outcome.exit_code, -SIGINT);
  EXPECT_THAT(outcome.errors, Not(HasSubstr("error")));
}

TEST_F(Usage, ASecondInterruptionEndsABlockedProgram) {
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  const int pipe = ::open((folder / "pipe").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  Shell shell(folder.path(), with_hub("exec fluister --device cpu - 2>pipe"));
  char byte = 0;
  ASSERT_TRUE(shell.wait_until([&] { return ::read(pipe, &byte, 1) == 1; }));  // The first byte of the banner.
  // With the pipe full, the program cannot say that it was interrupted.
  while (::write(pipe, &byte, 1) == 1) continue;
  shell.send(SIGTERM);
  shell.wait_until([&] {
    ::usleep(500'000);
    shell.send(SIGINT);
    return false;
  });
  EXPECT_EQ(shell.finish().exit_code, -SIGINT);  // A normal shutdown would give SIGTERM's 143.
  ::close(pipe);
}

TEST_F(Usage, ATerminalIsRedrawnWhileNothingAdvances) {
  const int terminal = ::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0 || ::unlockpt(terminal) != 0) GTEST_SKIP() << "This system has no pseudo-terminals.";
  Shell shell(folder.path(),
              with_hub(fmt::format("export TERM=xterm; exec fluister --device cpu - 2>{}", ::ptsname(terminal))));
  std::string screen;
  EXPECT_TRUE(shell.wait_until([&] {
    std::array<char, 256> bytes{};
    if (const ssize_t count = ::read(terminal, bytes.data(), bytes.size()); count > 0)
      screen.append(bytes.data(), count);
    return count_of("elapsed  Opening standard input", screen) >= 3;
  }));
  EXPECT_EQ(count_of("\n", screen), 1) << screen;  // Only the banner ends a line.
  ::close(terminal);
}

}  // namespace
}  // namespace fluister
