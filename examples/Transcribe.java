import fluister.Model;
import java.io.File;
import java.io.IOException;

public class Transcribe {
  public static void main(String[] arguments) throws IOException {
    if (arguments.length != 3) {
      System.err.println("Give a model, such as tiny, an audio file, and a folder for the model.");
      System.exit(2);
    }
    try (Model model = new Model(arguments[0], new File(arguments[2]), null)) {
      for (Model.Segment segment : model.transcribe(new File(arguments[1]), "", null)) {
        System.out.printf("[%.2f - %.2f]%s%n", segment.start, segment.end, segment.text);
      }
    }
  }
}
