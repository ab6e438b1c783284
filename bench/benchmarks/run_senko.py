"""Diarizes 16 kHz WAV files with senko at its defaults. Writes FILE.senko with the turns and the time, as JSON."""

import json
import sys
import time
from pathlib import Path

import senko


def main() -> None:
    diarizer = senko.Diarizer(device="cpu")
    for file in sys.argv[1:]:
        start = time.perf_counter()
        result = diarizer.diarize(file)
        seconds = time.perf_counter() - start
        # senko gives its turns both as found and with short turns and pauses removed.
        turns = {
            kind: [[float(turn["start"]), float(turn["end"]), turn["speaker"]] for turn in (result or {}).get(kind, [])]
            for kind in ("raw_segments", "merged_segments")
        }
        Path(f"{file}.senko").write_text(json.dumps({"seconds": seconds, **turns}))


if __name__ == "__main__":
    main()
