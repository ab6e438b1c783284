#include "cli/installed_fixture.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST_F(Installed, ProgramsFindTheirModulesAndShadowNoOtherProgram) {
  EXPECT_THAT(files_in("Тест ö/bin"), ElementsAre("fluister"));
  prelude += "unset FLUISTER_MODULES; echo damaged > \"$root/lib/fluister/fluister-openblas.so\"; ";
  const std::string place = "Тест ö/lib/fluister/fluister-openblas.so";
  EXPECT_THAT(run(kQuick + "word.opus --device cpu:openblas").errors, HasSubstr(place));
  EXPECT_THAT(run("cp \"$root/bin/fluister\" \"$root/lib/fluister/whisper-cpp\"; \"$root\"/lib/fluister/whisper-cpp/" +
                  kQuick + "word.opus --device cpu:openblas")
                  .errors,
              HasSubstr(place));
  EXPECT_THAT(
      run("\"$root/lib/fluister/whisper-cpp/whisper-cli\" -m \"$(fluister models pull tiny)\" word.opus").output,
      HasSubstr("Yes"));
}

TEST_F(Installed, TheManPageIsValidAndHasTheSameFlagsAsTheHelp) {
  prelude += "page=\"$root/share/man/man1/fluister.1\"; ";
  const Outcome lint = run("mandoc -T lint -W warning \"$page\"");
  EXPECT_EQ(lint.exit_code, 0) << lint.output << lint.errors;
  const Outcome in_help = run(
      "for command in transcribe live serve models convert devices verify bench 'bench op' report; do"
      "  fluister $command --help-all; done | grep -E '^  -' | cut -c3- | sed 's/  .*//' | grep -oE -- '--[a-z-]+' |"
      "  sort -u");
  EXPECT_THAT(in_help.output, HasSubstr("\n--disable-recovery\n"));
  EXPECT_EQ(run("grep -oE 'Fl -[a-z-]+' \"$page\" | sed 's/Fl /-/' | sort -u").output, in_help.output);
}

TEST_F(Installed, BashCompletesCommandsAndTheirFlags) {
  folder.write("complete.bash", R"(source "$1"; shift; COMP_WORDS=(fluister "$@") COMP_CWORD=$#; _fluister
                                   echo "${COMPREPLY[*]}")");
  prelude += "offer() { bash complete.bash \"$root/share/bash-completion/completions/fluister\" \"$@\"; }; ";
  EXPECT_EQ(run("offer ver").output, "verify\n");
  EXPECT_EQ(run("offer --beam").output, "--beam-pruning --beam-size\n");
  EXPECT_EQ(run("offer verify --sm").output, "--small\n");
  EXPECT_EQ(run("offer verify --beam").output, "\n");
  EXPECT_EQ(run("offer models pu").output, "pull\n");
  EXPECT_EQ(run("offer bench o").output, "op\n");
  EXPECT_EQ(run("offer bench --max").output, "--max-memory\n");
  EXPECT_EQ(run("offer bench op --max").output, "\n");
}

TEST_F(Installed, FishAndZshComplete) {
  folder.write("complete.fish", "source $argv[1]; complete --do-complete 'fluister verify --sm'");
  EXPECT_EQ(run("fish --no-config complete.fish \"$root/share/fish/vendor_completions.d/fluister.fish\"").output,
            "--small\n");
  folder.write("complete.zsh", "compadd() { print -l -- $@; }; words=(fluister verify --sm) CURRENT=3; source $1");
  EXPECT_THAT(run("zsh -f complete.zsh \"$root/share/zsh/site-functions/_fluister\"").output,
              AllOf(HasSubstr("\n--small\n"), Not(HasSubstr("--beam-size"))));
}

// A fake adb treats a local folder as the phone. Like the real adb, it passes its command to a shell.
class AndroidVerify : public CommandLine {
 protected:
  AndroidVerify() {
    folder.write("tools/adb", R"sh(#!/bin/sh
      [ -d phone ] || { echo 'adb: no devices/emulators found' >&2; exit 1; }
      place() { echo "$1" | sed "s|/data/local/tmp|$PWD/phone|g"; }
      case $1 in
        push) cp -RL "$2" "$(place "$3")" ;;
        shell) sh -c "$(place "$2")" ;;
      esac)sh");
    folder.write("tools/getprop", "#!/bin/sh\necho \"value of $1\"");
    folder.write("program", R"sh(#!/bin/sh
      echo "ran $* with $(ls "$ADSP_LIBRARY_PATH" "$FLUISTER_ONNXRUNTIME" | xargs)" >fluister-report.txt
      [ ! -e "$HOME/../../faulty" ])sh");
    prelude = "chmod +x tools/*; PATH=\"$PWD/tools:$PATH\"; mkdir -p phone; ";
  }

  const std::string script = "'" FLUISTER_SOURCE_DIR "/scripts/android-verify' program --model word.opus ";
};

TEST_F(AndroidVerify, PushesVendorLibrariesAndFetchesOneReport) {
  for (const char* name :
       {"ort/jni/arm64-v8a/libonnxruntime.so", "qnn/lib/aarch64-android/libQnnHtp.so",
        "qnn/lib/hexagon-v75/unsigned/libQnnHtpV75Skel.so", "qnn/lib/x86_64-linux-clang/libQnnCpu.so"}) {
    folder.write(name, "library");
  }
  const Outcome outcome = run("(cd ort && '" FLUISTER_CMAKE "' -E tar cf ../ort.aar --format=zip jni); " + script +
                              "--onnxruntime ort.aar --qnn qnn");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(files_in("phone/fluister/lib"), ElementsAre("libQnnHtp.so", "libQnnHtpV75Skel.so", "libonnxruntime.so"));
  EXPECT_THAT(contents("android-report.txt"),
              AllOf(HasSubstr("value of ro.soc.model"), HasSubstr("ran report --model models/word.opus with"),
                    HasSubstr("V75Skel.so")));
}

TEST_F(AndroidVerify, FetchesTheReportAfterAFailureToo) {
  EXPECT_EQ(run("touch faulty; " + script).exit_code, 1);
  EXPECT_THAT(contents("android-report.txt"), AllOf(HasSubstr("exit code 1"), HasSubstr("ran report")));
}

TEST_F(AndroidVerify, NamesWhatIsMissing) {
  EXPECT_THAT(run("mkdir qnn; " + script + "--qnn qnn").errors, HasSubstr("qnn has no library for Android"));
  const Outcome outcome = run("rm -r phone; " + script);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("USB debugging"));
  EXPECT_FALSE(std::filesystem::exists(folder / "android-report.txt"));
}

}  // namespace
}  // namespace fluister
