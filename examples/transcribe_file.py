import sys

from fluister import WhisperModel

if len(sys.argv) != 3:
    sys.exit("Give a model, such as tiny, and an audio file.")

segments, info = WhisperModel(sys.argv[1]).transcribe(sys.argv[2])
print(f"Language: {info.language}")
for segment in segments:
    print(f"[{segment.start:.2f} - {segment.end:.2f}]{segment.text}")
