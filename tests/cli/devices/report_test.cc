#include "cli/command_line_fixture.h"
#include "commands/anonymous_text.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using ReportCommand = CommandLine;

TEST_F(ReportCommand, TestsAndTimesTheDevicesWithoutAModelAndNamesNoFolder) {
  const Outcome outcome =
      run("mkdir 'Jo Doe'; HF_HUB_OFFLINE=1 HF_HUB_CACHE=none FLUISTER_MODULES=\"$PWD/Jo Doe\" fluister report -t 2");
  ASSERT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(contents("fluister-report.txt"),
              AllOf(HasSubstr(" on Linux "), HasSubstr("\nusable    cpu"), HasSubstr("\nunusable  vulkan: "),
                    HasSubstr("checks passed on cpu"), ContainsRegex("\nencode [^\n]*of arithmetic"),
                    ContainsRegex("\n2 threads: [^\n]*encode [^\n]*\n1 thread: "), Not(HasSubstr("Doe")),
                    Not(HasSubstr(folder.path().string()))));
}

TEST_F(ReportCommand, StopsWhatTakesTooLongAndReplacesOnlyAnEarlierReport) {
  for (int round = 0; round < 2; ++round) EXPECT_EQ(run("fluister report --seconds 1 -o mine.txt").exit_code, 0);
  EXPECT_THAT(contents("mine.txt"), HasSubstr("Stopped after"));
  folder.write("notes.txt", "Notes\n");
  EXPECT_THAT(run("fluister report -o notes.txt").errors, HasSubstr("is not an earlier report"));
  EXPECT_EQ(contents("notes.txt"), "Notes\n");
}

TEST_F(ReportCommand, AFileOfThatNameIsStillTranscribed) {
  EXPECT_THAT(run("cp word.opus report; fluister report -m tiny -l en").output, HasSubstr("Yes"));
}

TEST(AnonymousText, KeepsOnlyFileNamesAndTheSystemsFolders) {
  EXPECT_EQ(cli::without_folders("Cannot load /home/jo doe/lib/a.so: no.\nGive it /dev/dri at 5 GB/s, 1 / 2."),
            "Cannot load .../a.so: no.\nGive it /dev/dri at 5 GB/s, 1 / 2.");
  EXPECT_EQ(cli::without_folders(R"x(In 'C:\Users\Jo Doe\a.dll')x"), "In '.../a.dll'");
  EXPECT_EQ(cli::without_folders(R"x(\\server\jo\a.dll)x"), ".../a.dll");
}

}  // namespace
}  // namespace fluister
