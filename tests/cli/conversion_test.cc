#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST_F(CommandLine, JsonConvertsWithoutAModelToWhatIsWrittenDirectly) {
  const std::string formats = " -f txt,srt,vtt,lrc,tsv,csv,json,md,docx,html ";
  ASSERT_EQ(run(kQuick + "$CLIPS/sample.opus" + formats + "-o direct").exit_code, 0);
  const Outcome converted =
      run("HF_HUB_CACHE=none HF_HUB_OFFLINE=1 fluister direct/sample.json" + formats + "-o later");
  EXPECT_EQ(converted.exit_code, 0) << converted.errors;
  EXPECT_EQ(files_in("later").size(), 10u);
  EXPECT_EQ(run("diff -r -x '*.fluister' direct later").output, "");
}

TEST_F(CommandLine, AConversionNamesSpeakersAndDestroysNothing) {
  const std::string json = R"({"segments":[{"start":0,"end":1,"text":" Hi.","speaker":"Speaker 1"},
                                           {"start":1,"end":2,"text":" Yes.","speaker":"Speaker 2"}]})";
  folder.write("talk.json", json);
  folder.write("talk.txt", "Corrected by hand.");
  EXPECT_EQ(run("fluister talk.json -f txt --speaker-names Ann,Bo").exit_code, 0);
  EXPECT_EQ(contents("talk.txt"), "[Ann] Hi.\n[Bo] Yes.\n");
  EXPECT_EQ(contents("talk.txt.bak"), "Corrected by hand.");
  EXPECT_EQ(run("fluister talk.json -f json --speaker-names Ann").exit_code, 0);
  EXPECT_EQ(contents("talk.json"), json);
}

TEST_F(CommandLine, ABadTranscriptIsNamedAndTheOthersAreConverted) {
  folder.write("bad.json", R"({"segments":[)");
  folder.write("good.json",
               "\xef\xbb\xbf"
               R"({"segments":[{"start":0,"end":1,"text":" Hi."}]})");
  const Outcome outcome = run("fluister bad.json good.json -o out");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("bad.json is not a transcript"), HasSubstr("line 1")));
  EXPECT_EQ(contents("out/good.txt"), "Hi.\n");
  EXPECT_THAT(run("fluister good.json --diarize").errors, HasSubstr("--diarize needs the recording"));
}

}  // namespace
}  // namespace fluister
