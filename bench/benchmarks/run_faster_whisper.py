"""Transcribes files with faster-whisper at its defaults, in int8. Writes FILE.txt and FILE.json for each."""

import argparse
import json
from pathlib import Path

from faster_whisper import BatchedInferencePipeline, WhisperModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    for name in ("--model", "--language"):
        parser.add_argument(name, required=True)
    for name in ("--beam-size", "--batch-size", "--threads"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--vad", action="store_true")
    options = parser.parse_args()

    engine = WhisperModel(options.model, device="cpu", compute_type="int8", cpu_threads=options.threads)
    settings = {"language": None if options.language == "auto" else options.language, "beam_size": options.beam_size}
    if options.vad:
        settings["vad_filter"] = True
    if options.batch_size > 1:
        engine = BatchedInferencePipeline(engine)
        settings["batch_size"] = options.batch_size
    for file in options.files:
        found, info = engine.transcribe(file, **settings)
        segments = [{"start": segment.start, "end": segment.end, "text": segment.text} for segment in found]
        text = "".join(segment["text"] for segment in segments)
        Path(f"{file}.txt").write_text(text, encoding="utf-8")
        Path(f"{file}.json").write_text(json.dumps({"text": text, "language": info.language, "segments": segments}))


if __name__ == "__main__":
    main()
