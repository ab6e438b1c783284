#include "cli/installed_fixture.h"

namespace fluister {
namespace {

using testing::HasSubstr;

TEST_F(Installed, JavaTranscribesFailsAndIsInterrupted) {
  folder.write("list.opus", clip("list.opus"));
  run("ffmpeg -v error -i list.opus -t 4 -ar 16000 -bitexact cut.wav; truncate -s 96044 cut.wav");
  folder.write("Trial.java", R"java(
    import fluister.Model;
    import java.io.*;
    public class Trial {
      public static void main(String[] arguments) throws IOException {
        Model model = new Model(arguments[0], new File("kept"), null);
        System.out.println("silence: " + model.transcribe(new float[16000], "en", null).size());
        Model.Span lost = model.transcribe(new File("cut.wav"), "en", null).lostSpans.get(0);
        System.out.println("lost: " + lost.start + " to " + lost.end);
        try {
          model.transcribe(new File("absent \uD83C\uDFA4.wav"), "", null);
        } catch (IOException error) {
          System.out.println("named: " + error.getMessage().contains("absent \uD83C\uDFA4.wav"));
        }
        try {
          model.transcribe(new File("list.opus"), "en", new Model.Listener() {
            public void onSegment(Model.Segment segment) { Thread.currentThread().interrupt(); }
          });
        } catch (InterruptedIOException error) {
          System.out.println("interrupted: " + Thread.interrupted());
        }
        model.close();
        try {
          model.transcribe(new float[1], "", null);
        } catch (IllegalStateException error) {
          System.out.println(error.getMessage());
        }
      }
    })java");
  prelude +=
      "ln -sfn \"$root\" r; model=$(fluister models pull tiny -q); "
      "start() { java -Xcheck:jni -Djava.library.path=r/lib -cp classes \"$@\"; }; ";
  const Outcome example = run(
      "javac -Xlint:all -Werror -d classes r/share/fluister/java/fluister/Model.java Trial.java '" FLUISTER_SOURCE_DIR
      "/examples/Transcribe.java' && start Transcribe \"$model\" word.opus kept");
  EXPECT_THAT(example.output, HasSubstr("Yes")) << example.errors;
  EXPECT_EQ(run("start Trial \"$model\"").output,
            "silence: 0\nlost: 3.0 to 4.0\nnamed: true\ninterrupted: true\nThe model is closed.\n");
}

}  // namespace
}  // namespace fluister
