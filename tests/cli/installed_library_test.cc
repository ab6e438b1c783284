#include "cli/installed_fixture.h"

namespace fluister {
namespace {

using testing::HasSubstr;

const std::string kExamples = "'" FLUISTER_SOURCE_DIR "/examples'";

TEST_F(Installed, TheExamplesBuildWithCMakeAndPrintNothingOfTheirOwn) {
  const Outcome build =
      run("'" FLUISTER_CMAKE "' -G Ninja -S " + kExamples +
          " -B b -DCMAKE_PREFIX_PATH=\"$root\" -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror' && ninja -C b");
  ASSERT_EQ(build.exit_code, 0) << build.output << build.errors;
  for (const std::string program : {"b/in_c", "b/in_cpp", "b/in_cpp_static"}) {
    const Outcome outcome = run(program + " tiny word.opus");
    EXPECT_THAT(outcome.output, HasSubstr("Yes")) << program;
    EXPECT_EQ(outcome.errors, "") << program;
    const Outcome failure = run(program + " tiny absent.wav");
    EXPECT_EQ(failure.exit_code, 1) << program;
    EXPECT_THAT(failure.errors, HasSubstr("absent.wav")) << program;
  }
}

TEST_F(Installed, CProgramsBuildWithPkgConfig) {
  folder.write("app.c", R"(#include <whisper.h>
    int main(int count, char** words) {
      ggml_backend_load_all();
      return count == 2 && whisper_n_vocab(whisper_init_from_file(words[1])) == 51865 ? 0 : 1;
    })");
  prelude +=
      "ln -sfn \"$root\" r; export PKG_CONFIG_PATH=r/lib/pkgconfig:r/lib/fluister/whisper-cpp/pkgconfig; "
      "build() { cc -std=c99 -Wall -Wpedantic -Werror \"$@\"; }; ";
  const std::string example = "build " + kExamples + "/transcribe.c ";
  for (const std::string& command :
       {example + "$(pkg-config --cflags --libs fluister) && LD_LIBRARY_PATH=r/lib ./a.out tiny word.opus | grep Yes",
        "rm r/lib/libfluister.so*; " + example +
            "$(pkg-config --static --cflags --libs fluister) && ./a.out tiny word.opus | grep Yes",
        std::string("build app.c $(pkg-config --cflags --libs whisper) && "
                    "LD_LIBRARY_PATH=r/lib/fluister/whisper-cpp ./a.out \"$(fluister models pull tiny)\"")}) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.exit_code, 0) << command << outcome.errors;
  }
}

TEST_F(Installed, LibrariesExportWhatTheirHeadersDeclareAndNothingForeign) {
  prelude +=
      "exported() { nm -DC --defined-only \"$root/lib/$1\" | cut -d' ' -f3-; }; "
      "declared() { sed 's|//.*||' \"$root/$1\" | grep -oE \"$2_[a-z0-9_]*\\(\" | tr -d '(' | sort; }; ";
  EXPECT_EQ(run("exported libfluister.so | grep -vE '^((typeinfo|typeinfo name|vtable) for )?fluister(_|::)'").output,
            "");
  const std::string c_api = run("declared include/fluister/fluister.h fluister").output;
  EXPECT_THAT(c_api, HasSubstr("fluister_model_load\n"));
  EXPECT_EQ(run("exported libfluister.so | grep ^fluister_ | sort").output, c_api);
  const std::string stand_in = run("declared lib/fluister/whisper-cpp/include/whisper.h whisper").output;
  EXPECT_THAT(stand_in, HasSubstr("whisper_full\n"));
  EXPECT_EQ(run("exported fluister/whisper-cpp/libwhisper.so.1 | sort").output, stand_in);
}

TEST_F(Installed, TheStaticLibraryLivesBesideGgmlAndOpenMp) {
  folder.write("other.c", R"(int ggml_init(void) { return 1; }
    __attribute__((constructor)) static void start(void) {
      #pragma omp parallel
      ggml_init();
    })");
  prelude += "ln -sfn \"$root\" r; export PKG_CONFIG_PATH=r/lib/pkgconfig; ";
  EXPECT_EQ(run("nm r/lib/libfluister.a >symbols && grep -cE ' (ggml_|GOMP_|omp_|__kmp)' symbols").output, "0\n");
  EXPECT_EQ(run("readelf -d r/lib/libfluister.so >needs && grep -cE 'lib(g|i|)omp' needs").output, "0\n");
  const Outcome outcome =
      run("rm r/lib/libfluister.so*; cc -fopenmp other.c " + kExamples +
          "/transcribe.c $(pkg-config --static --cflags --libs fluister) && ./a.out tiny word.opus");
  EXPECT_THAT(outcome.output, HasSubstr("Yes")) << outcome.errors;
}

TEST_F(Installed, TheLibraryFindsItsHelperAndItsModules) {
  folder.write("app.cc", R"(#include <fluister/devices.h>
    #include <cstdio>
    int main() {
      std::puts(fluister::installed_helper().c_str());
      std::puts(fluister::list_devices()[1].reason.c_str());
    })");
  const Outcome outcome =
      run("unset FLUISTER_MODULES; echo damaged > \"$root/lib/fluister/fluister-openblas.so\"; "
          "c++ -std=c++20 app.cc -I\"$root/include\" -L\"$root/lib\" -lfluister && "
          "LD_LIBRARY_PATH=\"$root/lib\" ./a.out");
  EXPECT_THAT(outcome.output, HasSubstr("Тест ö/lib/fluister/fluister\n")) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("Тест ö/lib/fluister/fluister-openblas.so"));
}

}  // namespace
}  // namespace fluister
