#include <fluister/fluister.h>
#include <stdio.h>

static void show(void* stream, const fluister_segment* segment) {
  fprintf(stream, "[%.2f - %.2f]%s\n", segment->start, segment->end, segment->text);
}

int main(int count, char** arguments) {
  if (count != 3) {
    fputs("Give a model, such as tiny, and an audio file.\n", stderr);
    return 2;
  }
  fluister_callbacks callbacks;
  fluister_callbacks_init(&callbacks, sizeof callbacks);
  callbacks.user = stdout;
  callbacks.on_segment = show;

  fluister_model* model = NULL;
  fluister_transcript* transcript = NULL;
  fluister_status status = fluister_model_load(arguments[1], NULL, NULL, &model);
  if (status == FLUISTER_OK) status = fluister_transcribe_file(model, arguments[2], NULL, &callbacks, &transcript);
  if (status != FLUISTER_OK) fprintf(stderr, "%s\n", fluister_last_error());
  fluister_transcript_free(transcript);
  fluister_model_free(model);
  return status == FLUISTER_OK ? 0 : 1;
}
