// Loading, preparing and measuring the model tiny.

#include <fmt/core.h>

#include "cli/command_line_fixture.h"
#include "fluister/hub.h"
#include "support/random_model.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;

const std::string kOwnCache = "export FLUISTER_CACHE=cache; ";
const std::string kSaysItPrepares = "[Pp]repar";
const std::string kShareOfCeiling = "( +[0-9.]+){5} +[0-9]+% of (arithmetic|memory)\n";

class Models : public CommandLine {
 protected:
  // The names, sizes and times of the files under `name`.
  std::string inventory(const std::string& name) const {
    return run(fmt::format("find {} -type f -size +0 -printf '%P %s %T@\\n' | sort", name)).output;
  }
};

TEST_F(Models, OnlyTheFirstRunPrepares) {
  const Outcome first = run(kOwnCache + kQuick + "word.opus");
  EXPECT_THAT(first.errors, ContainsRegex(kSaysItPrepares));
  EXPECT_THAT(first.output, HasSubstr("] Yes"));
  const std::string prepared = inventory("cache");
  EXPECT_THAT(prepared, Not(IsEmpty()));

  const Outcome second = run(kOwnCache + kQuick + "word.opus");
  EXPECT_THAT(second.errors, Not(ContainsRegex(kSaysItPrepares)));
  EXPECT_EQ(second.output, first.output);
  EXPECT_EQ(inventory("cache"), prepared);
}

TEST_F(Models, ACacheThatCannotBeWrittenGivesAWarningAndTheText) {
  const Outcome outcome = run("FLUISTER_CACHE=word.opus/cache " + kQuick + "-q word.opus");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.errors, MatchesRegex("fluister: warning: [^\n]*word.opus/cache[^\n]*\n"));
  EXPECT_THAT(outcome.output, HasSubstr("] Yes"));
}

TEST_F(Models, TooLittleMemoryIsRefusedBeforeAnythingIsPrepared) {
  const Outcome outcome = run(kOwnCache + kQuick + "--max-memory 20M word.opus");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, MatchesRegex("fluister: error: [^\n]*20 MB[^\n]*\n"));
  EXPECT_THAT(inventory("cache"), IsEmpty());
  EXPECT_THAT(run(kQuick + "--max-memory 0.5GiB word.opus").output, HasSubstr("] Yes"));
}

TEST_F(Models, APreparedFolderWorksMovedOfflineReadOnlyAndWithoutAHome) {
  std::filesystem::create_directory_symlink(resolve_model("tiny"), folder / "mine");
  const Outcome pulled = run("fluister models pull mine/ --prepare -t 1 -o new/models");
  ASSERT_EQ(pulled.output, "new/models/mine\n") << pulled.errors;
  ASSERT_EQ(run("rm mine && mv new/models/mine moved && chmod -R a-w moved").exit_code, 0);
  EXPECT_EQ(run("find moved -type l").output, "");

  const std::string before = inventory("moved");
  const Outcome outcome =
      run(kBoundByPermissions + R"(env -i PATH="$PATH" HF_HUB_OFFLINE=1 )" + kQuick + "-m moved word.opus");
  EXPECT_THAT(outcome.errors, AllOf(Not(ContainsRegex(kSaysItPrepares)), Not(HasSubstr("warning"))));
  EXPECT_EQ(outcome.output, run(kQuick + "word.opus").output);
  EXPECT_THAT(outcome.output, HasSubstr("] Yes"));
  EXPECT_EQ(inventory("moved"), before);
  run("chmod -R u+w moved");
}

TEST_F(Models, AFileIsPreparedInAFolderOfItsStemAndCanBePreparedAgain) {
  write_test_model(random_checkpoint(kMiniatureDimensions), folder / "random.bin");
  for (int round = 0; round < 2; ++round) {
    const Outcome outcome = run("fluister models pull -q random.bin --prepare");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
    ASSERT_THAT(outcome.output, MatchesRegex("\\./random/[^\n]+\n"));
    EXPECT_TRUE(std::filesystem::is_regular_file(folder / outcome.output.substr(0, outcome.output.size() - 1)));
  }
}

TEST_F(Models, RemovingAModelRemovesItsPreparedWeights) {
  const std::string commit(40, 'a');
  folder.write("hub/models--openai--whisper-tiny/refs/main", commit);
  const std::filesystem::path snapshot = folder / "hub/models--openai--whisper-tiny/snapshots" / commit;
  std::filesystem::create_directories(snapshot);
  std::filesystem::copy(resolve_model("tiny"), snapshot);
  const std::string own_folders = kOwnCache + "export HF_HUB_CACHE=hub HF_HUB_OFFLINE=1; ";
  ASSERT_EQ(run(own_folders + kQuick + "word.opus").exit_code, 0);
  ASSERT_THAT(inventory("cache"), Not(IsEmpty()));

  // A local folder with the same name must not be mistaken for the cached model.
  const Outcome outcome = run(own_folders + "mkdir tiny; fluister models remove -q tiny");
  EXPECT_EQ(outcome.errors, "");
  EXPECT_THAT(inventory("cache hub"), IsEmpty());
}

TEST_F(Models, TheListSkipsUnreadableModelsInASharedCache) {
  for (const std::string size : {"tiny", "base"}) {
    const std::string repository = "hub/models--openai--whisper-" + size;
    folder.write(repository + "/refs/main", std::string(40, 'a'));
    folder.write(fmt::format("{}/snapshots/{:a<40}/config.json", repository, ""), R"({"model_type":"whisper"})");
  }
  const std::string list = "env HF_HUB_CACHE=hub fluister models list";
  ASSERT_THAT(run(list).output, AllOf(HasSubstr("whisper-tiny"), HasSubstr("whisper-base")));

  const Outcome outcome = run("chmod 0 hub/*base;" + kBoundByPermissions + list);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("whisper-tiny"), Not(HasSubstr("whisper-base"))));
  run("chmod 700 hub/*base");
}

TEST_F(Models, TimingsArePrintedEvenInAQuietRun) {
  const Outcome outcome = run(kQuick + "-q --timings word.opus");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.output, MatchesRegex("[^\n]*] Yes[^\n]*\n"));
  EXPECT_THAT(outcome.errors,
              MatchesRegex("Ceilings: [1-9].*\nload .*\naudio .*\nvoice detection .*\nmel .*\nencode" +
                           kShareOfCeiling + "project" + kShareOfCeiling + "decode" + kShareOfCeiling +
                           "search .*\nalign .*\nRows per decoder step: [1-9].* 0 at a higher temperature\n"));
}

TEST_F(Models, BenchPrintsATable) {
  const Outcome outcome = run("fluister bench -m tiny");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(outcome.output,
              MatchesRegex("Ceilings: [1-9].*\nencode" + kShareOfCeiling + ".*decode" + kShareOfCeiling + ".*"));
}

TEST_F(Models, BenchTimesAShapeWithoutAnyFile) {
  const Outcome outcome =
      run("HF_HUB_OFFLINE=1 HF_HUB_CACHE=hub FLUISTER_CACHE=cache fluister bench --shape tiny.en && test ! -e hub && ! "
          "ls cache/*.prepared");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(outcome.output,
              MatchesRegex("Ceilings: [1-9].*\nencode" + kShareOfCeiling + ".*decode" + kShareOfCeiling + ".*"));
}

TEST_F(Models, BenchPrintsJson) {
  const Outcome outcome = run("fluister bench -q -m tiny -t 1 --json");
  EXPECT_EQ(outcome.errors, "");
  const std::string number = "[0-9.]*[1-9][0-9.e+-]*";
  EXPECT_THAT(
      outcome.output,
      MatchesRegex(fmt::format(R"(\{{"model":"tiny","placement":\{{"encode":\{{"name":"cpu",.*"int8","threads":1,)"
                               R"("kind":"cpu","memory":0,"variants":\{{\}}\}}\}},)"
                               R"("ceilings":\{{"multiply_adds_per_second":{0},"bytes_per_second":{0}\}},"stages":\[.*)"
                               R"(\{{"name":"encode","seconds":{0},"runs":{0},"multiply_adds":{0},"bytes":{0},)"
                               R"("dispatches":0,.*\]\}}{1})",
                               number, '\n')));
}

}  // namespace
}  // namespace fluister
