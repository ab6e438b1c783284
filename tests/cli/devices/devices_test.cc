#include "cli/command_line_fixture.h"

namespace fluister {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Devices : public CommandLine {
 protected:
  Devices() { prelude = "unset FLUISTER_MODULES; "; }
};

const std::string kFaulty = "FLUISTER_MODULES='" FLUISTER_FAULTY_MODULES "' ";

TEST_F(Devices, AreListedWithWhatTheyRunOn) {
  const Outcome outcome = run("fluister devices -t 1");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, AllOf(ContainsRegex("^usable +cpu [^\n]*, int8, 1 thread\n"),
                                    ContainsRegex("\nusable +cpu:openblas [^\n]*OpenBLAS [0-9][^\n]*, float32")));
  EXPECT_THAT(run("fluister devices --json").output,
              AllOf(StartsWith(R"({"devices":[{"name":"cpu",)"), HasSubstr(R"("usable":true,"reason":null})")));
}

TEST_F(Devices, AnUnusableDeviceIsListedWithACauseAndAFix) {
  folder.write("fluister-ruy.so", std::string(1000, 'x'));
  const Outcome listed = run("FLUISTER_MODULES=. fluister devices --verbose");
  EXPECT_EQ(listed.exit_code, 0);
  EXPECT_THAT(listed.output, AllOf(ContainsRegex("unusable  cpu:openblas: [^\n]*is missing[^\n]*libopenblas-dev"),
                                   ContainsRegex("unusable  cpu:ruy: Cannot load[^\n]*libruy-dev")));
  EXPECT_THAT(run(kFaulty + "FAULT=always fluister devices --json").output,
              HasSubstr(R"({"name":"cpu:openblas","usable":false,"reason":"The cpu:openblas device computes wrongly)"));
}

TEST_F(Devices, ANamedDeviceIsUsedOrTheRunFails) {
  for (const auto& [command, cause] :
       {std::pair<std::string, std::string>("FLUISTER_MODULES=. fluister word.opus", "is missing"),
        {"FLUISTER_MODULES=. fluister verify", "is missing"},
        {"FLUISTER_MODULES=. fluister bench op", "is missing"},
        {kFaulty + "FAULT=always fluister word.opus", "computes wrongly"},
        {"fluister word.opus --precision int8", "float32 only"}}) {
    const Outcome outcome = run(command + " --device cpu:openblas");
    EXPECT_EQ(outcome.exit_code, 1) << command;
    EXPECT_THAT(outcome.errors, HasSubstr(cause));
    EXPECT_EQ(outcome.output, "");
  }
}

TEST_F(Devices, OpenBlasTranscribesAndSaysSo) {
  const Outcome outcome = run(kQuick + "--device cpu:openblas --verbose word.opus");
  EXPECT_THAT(outcome.output, HasSubstr("Yes"));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("Model tiny on cpu:openblas"),
                                    ContainsRegex("encode: 24 x linear on cpu:openblas: OpenBLAS [^\n]*cblas_sgemm")));
}

TEST_F(Devices, OneDnnTranscribesAndItsOwnLogShowsIt) {
  const Outcome outcome = run("ONEDNN_VERBOSE=1 " + kQuick + "--device onednn:cpu --verbose -f json word.opus");
  EXPECT_THAT(contents("word.json"),
              AllOf(HasSubstr("Yes"), HasSubstr(R"("encode":"onednn:cpu","decode":"onednn:cpu")")));
  EXPECT_THAT(outcome.errors, ContainsRegex("decode: 33 x linear on onednn:cpu: oneDNN [^\n]*convolution"));
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("oc51865"), HasSubstr("softmax")));
}

TEST_F(Devices, AGpuWithoutADriverIsRefusedWithAFix) {
  const Outcome outcome = run("OCL_ICD_VENDORS=none fluister --device onednn:gpu word.opus");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors, ContainsRegex("intel-opencl-icd|group 'render'|without its OpenCL runtime"));
}

TEST_F(Devices, TheRealLibrariesPassTheDeviceBenchmark) {
  const Outcome outcome = run("FLUISTER_CACHE=cache " + kQuick + "--retest-devices --verbose word.opus");
  EXPECT_THAT(outcome.output, HasSubstr("Yes"));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("auto: onednn:cpu encodes "), HasSubstr("auto: skipping cpu:openblas"),
                                    Not(HasSubstr("warning"))));
}

TEST_F(Devices, AllThatStartPassVerify) {
  const Outcome outcome = run("fluister verify -m tiny");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.output << outcome.errors;
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("checks passed on cpu.\n"), HasSubstr("checks passed on cpu:openblas.\n"),
                    HasSubstr("checks passed on onednn:cpu.\n"), HasSubstr("weights in q4_K"),
                    HasSubstr("| project, decode"), HasSubstr("the words of a built-in clip"), Not(HasSubstr("FAIL"))));
}

TEST_F(Devices, VerifyFindsAFaultThatTheSelfCheckMisses) {
  const Outcome outcome = run(kFaulty + "FAULT=deep fluister verify --device cpu:openblas --json");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.output, HasSubstr(R"("name":"7 x 5120 x 40","error":null)"));
  EXPECT_EQ(count_of(R"("passed":false)", outcome.output), 3) << "the case, the device and the whole";
  EXPECT_THAT(outcome.errors, HasSubstr("Failed checks: 1."));
}

TEST_F(Devices, OpsAreTimedSideBySide) {
  const Outcome outcome = run("fluister bench op conv1d --device cpu --device cpu:openblas --verbose");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("| cpu, ms | GMAC/s | cpu:openblas, ms | GMAC/s |"),
                    ContainsRegex(R"(\| conv1d \| 3000 x 768 x 768, stride 2( +\| [0-9]+\.[0-9]+){4} )")));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("int8 matmul"), HasSubstr("cblas_sgemm")));
}

TEST_F(Devices, EveryOpCanBeTimed) {
  const Outcome outcome = run("FLUISTER_MODULES=. fluister bench op --json");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr("Skipped cpu:openblas, cpu:ruy"));
  for (const std::string op : {"conv1d", "embed", "layer_norm", "linear", "attention", "store", "take_rows"}) {
    EXPECT_THAT(outcome.output, HasSubstr(R"({"op":")" + op + '"'));
  }
}

}  // namespace
}  // namespace fluister
