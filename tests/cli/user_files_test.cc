// Tests that no run destroys a transcript or another file of the user's.

#include <fmt/core.h>

#include <csignal>

#include "cli/command_line_fixture.h"
#include "support/random_model.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class UserFiles : public CommandLine {
 protected:
  UserFiles() {
    prelude = "umask 022; ";
    for (const char* name : {"talk.wav", "mon/rec.wav"}) folder.write(name, float_wav(two_sentences(0)));
    folder.write("tue/rec.wav", float_wav(two_sentences(2)));
  }

  // Each file below `name`, with its inode, time and size.
  std::string snapshot(const std::string& name) const {
    return run("find " + name + " -type f -printf '%p %i %T@ %s\\n' | sort").output;
  }
  std::string mode_of(const std::string& name) const { return run("stat --printf %a " + name).output; }
};

TEST_F(UserFiles, ACorrectedFileIsKeptAsABackupWithItsPermissions) {
  const std::string command = kQuick + "-q -f srt -o out talk.wav";
  run(command);
  EXPECT_EQ(run(command + " --max-words 2").errors, "");
  const Outcome outcome = run("echo corrected >> out/talk.srt; chmod 440 out/talk.srt;" + command);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, ContainsRegex("warning: out/talk.srt .* out/talk.srt.bak"));
  EXPECT_THAT(contents("out/talk.srt.bak"), HasSubstr("corrected"));
  EXPECT_THAT(contents("out/talk.srt"), AllOf(HasSubstr("garden"), Not(HasSubstr("corrected"))));
  EXPECT_EQ(mode_of("out/talk.srt.bak") + ' ' + mode_of("out/talk.srt"), "440 640");

  EXPECT_EQ(run("echo again >> out/talk.srt;" + command + " --overwrite").errors, "");
  EXPECT_THAT(files_in("out"), ElementsAre("talk.srt", "talk.srt.bak"));
  EXPECT_THAT(contents("out/talk.srt"), Not(HasSubstr("again")));
}

TEST_F(UserFiles, ASymbolicLinkIsKeptAsABackupAndSkipExistingLeavesItAlone) {
  run("mkdir out; ln -s unmounted/rec.txt out/rec.txt;" + kQuick + "mon/rec.wav -o out --skip-existing");
  EXPECT_EQ(run("readlink out/rec.txt").output, "unmounted/rec.txt\n");
  EXPECT_THAT(run(kQuick + "mon/rec.wav -o out").errors, HasSubstr("rec.txt.bak"));
  EXPECT_EQ(run("readlink out/rec.txt.bak").output, "unmounted/rec.txt\n");

  run(kQuick + "mon/rec.wav -o out -f srt; mv out/rec.srt moved.srt; ln -s ../moved.srt out/rec.srt");
  EXPECT_THAT(run(kQuick + "mon/rec.wav -o out -f srt --max-words 1").errors, HasSubstr("rec.srt.bak"));
  EXPECT_EQ(run("readlink out/rec.srt.bak").output, "../moved.srt\n");
}

TEST_F(UserFiles, OnlyTheMissingFileIsWrittenBesideACorrectedOne) {
  for (const std::string flag : {"--skip-existing", "--resume"}) {
    run("rm -f mon/rec.srt mon/rec.txt;" + kQuick + "--beside-input -f srt mon; echo corrected > mon/rec.srt");
    EXPECT_EQ(run(fmt::format("{}--beside-input -f srt,txt mon {}", kQuick, flag)).exit_code, 0);
    EXPECT_THAT(files_in("mon"), ElementsAre("rec.srt", "rec.txt", "rec.wav"));
    EXPECT_EQ(contents("mon/rec.srt"), "corrected\n");
    EXPECT_THAT(contents("mon/rec.txt"), HasSubstr("garden"));
  }
}

TEST_F(UserFiles, TwoRecordingsOfOneNameBothSurvive) {
  run("touch -r mon/rec.wav tue/rec.wav");
  for (const std::string flag : {"", "--resume"}) {
    const Outcome outcome =
        run(fmt::format("rm -rf out; {0} -o out mon/rec.wav; {0} -o out tue/rec.wav --status - {1}", kQuick, flag));
    EXPECT_THAT(outcome.output, HasSubstr(R"("tue/rec.wav","status":"done","outputs":["out/rec.txt"])"));
    EXPECT_THAT(contents("out/rec.txt"), HasSubstr("river"));
    EXPECT_THAT(contents("out/rec.txt.bak"), HasSubstr("garden"));
  }
  const std::string command = kQuick + "-o out mon/rec.wav --status - --skip-existing";
  EXPECT_THAT(run(command).output, HasSubstr(R"("done","outputs":["out/rec-2.txt"])"));
  EXPECT_THAT(run(command).output, HasSubstr(R"("skipped","outputs":["out/rec-2.txt"])"));
  EXPECT_THAT(contents("out/rec.txt"), HasSubstr("river"));
}

TEST_F(UserFiles, ResumingFindsEachInputsOwnNumberInAnyOrder) {
  run(kQuick + "-o out mon/rec.wav tue/rec.wav");
  const std::string before = snapshot("out");
  EXPECT_THAT(run(kQuick + "-o out tue/rec.wav mon/rec.wav --resume --status -").output,
              AllOf(HasSubstr(R"("tue/rec.wav","status":"skipped","outputs":["out/rec-2.txt"])"),
                    HasSubstr(R"("mon/rec.wav","status":"skipped","outputs":["out/rec.txt"])")));
  EXPECT_EQ(snapshot("out"), before);
}

TEST_F(UserFiles, ResumingTranscribesAgainAfterAPreviewOrATruncatedInput) {
  for (const std::string& first :
       {kQuick + "-o out talk.wav --duration 3.5",
        "truncate -s 224044 talk.wav;" + kQuick + "-o out talk.wav; cp mon/rec.wav talk.wav"}) {
    run("rm -rf out;" + first);
    ASSERT_THAT(contents("out/talk.txt"), AllOf(HasSubstr("garden"), Not(HasSubstr("window"))));
    EXPECT_THAT(run(kQuick + "-o out talk.wav --resume --status -").output, HasSubstr(R"("status":"done")"));
    EXPECT_THAT(contents("out/talk.txt"), HasSubstr("window"));
  }
}

TEST_F(UserFiles, ResumingRecognizesTheSameAudioInAnotherFile) {
  run(kQuick + "-o out mon/rec.wav; echo corrected > out/rec.txt; mv talk.wav tue/rec.wav; touch tue/rec.wav");
  EXPECT_THAT(run(kQuick + "-o out tue/rec.wav --resume").errors, HasSubstr("Skipping 1 input"));
  EXPECT_THAT(run(kQuick + "-o out tue/rec.wav --resume --channel 0").errors, HasSubstr("Skipping 1 input"));
  EXPECT_EQ(contents("out/rec.txt"), "corrected\n");
}

TEST_F(UserFiles, AnOutputWithoutARecordIsTrustedUnlessItsInputIsNewer) {
  const std::string command = kQuick + "-o out talk.wav --resume";
  // The release 0.1.0 left such an empty journal after a run that failed at its start.
  run("mkdir out; touch out/.talk.journal; echo released > out/talk.txt; touch -d yesterday talk.wav");
  EXPECT_THAT(run(command).errors, HasSubstr("Skipping 1 input"));
  run("touch -d '2 days ago' out/talk.txt;" + command);
  EXPECT_THAT(contents("out/talk.txt"), HasSubstr("garden"));
  EXPECT_EQ(contents("out/talk.txt.bak"), "released\n");
}

TEST_F(UserFiles, ARunThatFailsOrIsStoppedAtOnceGivesResumingNothingToDo) {
  const std::string command = kQuick + "-o out talk.wav tue/rec.wav";
  run(command + "; echo corrected > out/talk.txt");
  const std::string before = snapshot("out");
  EXPECT_EQ(run(command + " -m smal").exit_code, 2);
  EXPECT_EQ(snapshot("out"), before);

  // At this point the program has loaded the model, and waits for the rest of its first input.
  Shell stopped(folder.path(), "exec " + kQuick + "-o out - talk.wav tue/rec.wav 2>&1");
  stopped.feed(float_wav(two_sentences(0)));
  ASSERT_TRUE(stopped.wait_until([&] { return count_of("==>", stopped.output()) > 0; }));
  stopped.send(SIGINT);
  stopped.wait_until([] { return false; });
  EXPECT_THAT(run(command + " --resume").errors, HasSubstr("Skipping 2 inputs"));
  EXPECT_EQ(snapshot("out"), before);
}

TEST_F(UserFiles, ARunWithOtherFlagsIsResumedButLeavesCorrectionsAlone) {
  run(kQuick + "-o out talk.wav tue/rec.wav; echo corrected > out/talk.txt");
  const std::string command = kQuick + "-o out --prefix Well, ";
  EXPECT_THAT(run(command + "talk.wav tue/rec.wav --resume").errors, HasSubstr("Skipping 2 inputs"));
  {
    Shell killed(folder.path(), "exec " + command + "- talk.wav tue/rec.wav");
    killed.feed(float_wav(two_sentences(0)));
    ASSERT_TRUE(killed.wait_until([&] { return !killed.output().empty(); }));
  }
  EXPECT_THAT(run(command + "talk.wav tue/rec.wav --resume").errors, HasSubstr("Skipping 1 input "));
  EXPECT_THAT(contents("out/rec.txt"), testing::StartsWith("Well,"));
  EXPECT_EQ(contents("out/talk.txt"), "corrected\n");
}

TEST_F(UserFiles, AUsersFileWithTheNameOfAPartialOneSurvives) {
  run("mkdir out; echo mine > out/talk.partial.txt;" + kQuick + "-o out talk.wav");
  EXPECT_EQ(contents("out/talk.partial.txt"), "mine\n");
  folder.write("talk.wav", wav_that_breaks_after(two_sentences(0)));
  run(kQuick + "-o out talk.wav");
  EXPECT_EQ(contents("out/talk.partial.txt.bak"), "mine\n");
  run("echo corrected >> out/talk.partial.txt; truncate -s -4 talk.wav;" + kQuick + "-o out talk.wav --resume");
  EXPECT_THAT(contents("out/talk.partial.txt"), ContainsRegex("garden.*corrected"));
}

TEST_F(UserFiles, AllFilesOfAnInputAreAsPrivateAsItsOutput) {
  run(kQuick + "-o out talk.wav; chmod 600 out/talk.txt");
  folder.write("talk.wav", wav_that_breaks_after(two_sentences(0)));
  run(kQuick + "-o out -f txt,srt talk.wav");
  ASSERT_THAT(contents("out/.talk.journal"), Not(testing::IsEmpty()));
  for (const std::string name : {".talk.journal", "talk.partial.txt", "talk.partial.srt"})
    EXPECT_EQ(mode_of("out/" + name), "600") << name;
}

TEST_F(UserFiles, ALongNameGetsABackupToo) {
  const std::string stem = "out/" + std::string(250, 'n');
  const std::string command = "whisper-cli -m \"$(fluister models pull tiny)\" -otxt -of " + stem;
  EXPECT_EQ(run(fmt::format("mkdir out; {0} talk.wav; {0} talk.wav -bs 1; {0} tue/rec.wav", command)).exit_code, 0);
  EXPECT_THAT(run("ls out | wc -l; cat out/*.bak").output, ContainsRegex("^2\n.*garden"));
}

TEST_F(UserFiles, WhisperCliKeepsACorrectedFile) {
  const std::string command = "whisper-cli -m \"$(fluister models pull tiny)\" -osrt mon/rec.wav";
  run(fmt::format("{0}; {0} -ml 10", command));
  EXPECT_THAT(files_in("mon"), ElementsAre("rec.wav", "rec.wav.srt"));
  const Outcome outcome = run("echo corrected > mon/rec.wav.srt;" + command + " -np");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("mon/rec.wav.srt.bak"));
  EXPECT_EQ(contents("mon/rec.wav.srt.bak"), "corrected\n");
  run("echo again > mon/rec.wav.srt;" + command + " --overwrite");
  EXPECT_THAT(contents("mon/rec.wav.srt"), HasSubstr("garden"));
  EXPECT_THAT(files_in("mon"), ElementsAre("rec.wav", "rec.wav.srt", "rec.wav.srt.bak"));
}

TEST_F(UserFiles, ConvertingBacksUpAnExistingFile) {
  write_test_model(random_checkpoint(kMiniatureDimensions), folder / "model.bin");
  for (const std::string command :
       {"fluister convert model.bin --to ggml:q8_0 -o out/q8.bin", "whisper-quantize model.bin out/q8.bin q8_0"}) {
    EXPECT_THAT(run("rm -rf out; mkdir out; echo mine > out/q8.bin;" + command).errors, HasSubstr("out/q8.bin.bak"));
    EXPECT_EQ(run(fmt::format("{0} && echo again > out/q8.bin && {0} --overwrite", command)).exit_code, 0);
    EXPECT_THAT(files_in("out"), ElementsAre("q8.bin", "q8.bin.bak"));
    EXPECT_EQ(contents("out/q8.bin.bak"), "mine\n");
    EXPECT_GT(std::filesystem::file_size(folder / "out/q8.bin"), 1'000'000);
  }
}

TEST_F(UserFiles, AStatusFileNeverReplacesATranscript) {
  run(kQuick + "-f json talk.wav");
  EXPECT_THAT(run(kQuick + "word.opus --status talk.json").errors, HasSubstr("is not a status file"));
  EXPECT_THAT(contents("talk.json"), HasSubstr("garden"));
  EXPECT_EQ(run(fmt::format("{0} word.opus --status log; {0} word.opus --status log", kQuick)).exit_code, 0);
}

}  // namespace
}  // namespace fluister
