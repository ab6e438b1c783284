#include <gmock/gmock.h>

#include "text/chinese_script.h"
#include "text/normalization.h"

namespace fluister {
namespace {

using enum ChineseScript;

TEST(ChineseScript, ATagChoosesItByItsScriptOrElseItsRegion) {
  for (const char* tag : {"zh-CN", "zh_SG.UTF-8", "zh-Hans", "zh-Hans-HK", "yue-CN"})
    EXPECT_EQ(script_of_tag(tag), simplified) << tag;
  for (const char* tag : {"zh-TW", "ZH_hk", "zh-Hant-CN", "cmn-Hant"})
    EXPECT_EQ(script_of_tag(tag), traditional) << tag;
  for (const char* tag : {"", "zh", "chinese", "en-HK", "zh-yue"}) EXPECT_EQ(script_of_tag(tag), std::nullopt) << tag;
}

TEST(ChineseScript, ATextHasTheScriptOfMostOfItsCharacters) {
  EXPECT_EQ(script_of_text("这个问题很難"), simplified);
  EXPECT_EQ(script_of_text("這個問題很难"), traditional);
  EXPECT_EQ(script_of_text("中文, Grafana"), std::nullopt);
}

TEST(ChineseScript, ConversionUsesTodaysFormsAndLeavesOtherTextAlone) {
  EXPECT_EQ(convert_to_script("該項目於2011年完工, café", simplified), "该项目于2011年完工, café");
  EXPECT_EQ(convert_to_script("因为这个群众", traditional), "因為這個群眾");
  EXPECT_EQ(convert_to_script("皇后的台面", traditional), "皇后的台面")
      << "each of these is a traditional character too";
}

TEST(Prompt, SpacesAndAccentsHaveOneForm) {
  EXPECT_EQ(normalize_prompt("\ufeff Cafe\u0301\u00a0de\u202f\u2009Flo\u00adre\r\n\tau\u200b coin\u3000"),
            "Café de Flore au coin");
  EXPECT_EQ(normalize_prompt("\u1112\u1161\u11ab"), "한");
  EXPECT_EQ(normalize_prompt(" \n"), "");
}

TEST(Prompt, CharactersThatCarryMeaningStay) {
  for (const char* text : {"H₂O ½ ™", "你好，世界！", "می\u200cروم"}) EXPECT_EQ(normalize_prompt(text), text);
}

}  // namespace
}  // namespace fluister
