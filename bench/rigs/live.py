"""Pipes recordings into `fluister live` at the speed of speech, and measures its delays and its errors."""

import json
import os
import re
import statistics
import subprocess
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import IO, Any

from rigs.errors import RigError
from rigs.manifest import Clip, read_manifest
from rigs.options import add_program_options, add_work_option, built, flags
from rigs.process import Command, run
from rigs.program import cache_environment
from rigs.scoring import word_error_rate
from rigs.table import print_table

BYTES_PER_SECOND = 32000
CHUNK_BYTES = 640
MOST_PROVISIONAL_DELAY = 1.0
MOST_COMMITTED_DELAY = 2.5
MOST_EXTRA_ERRORS = 1.5
# A word that ends further from the file run's is another instance of it.
SAME_WORD_SECONDS = 1.0

Word = dict[str, Any]


@dataclass(frozen=True)
class Update:
    arrival: float  # Since the first sample.
    committed: list[Word]
    provisional: list[Word]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, help="of long recordings")
    parser.add_argument("--model", default="base", help="default: %(default)s")
    parser.add_argument("--flags", type=flags, default=(), help="for `fluister live`")
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    program = built(options.fluister, "release")
    environment = cache_environment(options.work)
    rows, passed = [], True
    for clip in read_manifest(options.manifest):
        shared = ["--model", options.model, "--threads", str(options.threads), "--language", clip.language]
        command: Command = [program, *shared, "--word-timestamps", "-f", "json", "-o", "-", clip.path]
        whole = json.loads(run(command, environment=environment))
        updates = _listen([program, "live", *shared, *options.flags, "--json", "-"], clip, environment)
        shown, committed = delays([word for segment in whole["segments"] for word in segment["words"]], updates)
        text = "".join(word["word"] for update in updates for word in update.committed)
        of_file, of_live = (float(word_error_rate([clip], [one])) for one in (whole["text"], text))
        medians = statistics.median(shown), statistics.median(committed)
        passed &= medians[0] < MOST_PROVISIONAL_DELAY and medians[1] < MOST_COMMITTED_DELAY
        passed &= of_live - of_file <= MOST_EXTRA_ERRORS
        figures = (*medians, statistics.quantiles(committed, n=20)[-1], of_live, of_file)
        rows.append([clip.path.stem, *(f"{figure:.2f}" for figure in figures)])
    print_table(["Recording", "Shown, s", "Committed, s", "95% within, s", "WER, %", "WER of the file, %"], rows)
    return passed


def delays(spoken: Sequence[Word], updates: Sequence[Update]) -> tuple[list[float], list[float]]:
    """From the end of each word that both runs have: until it first showed, and until it was committed."""
    arrivals = [(update.arrival, word) for update in updates for word in update.committed]
    matcher = SequenceMatcher(None, [_plain(word) for word in spoken], [_plain(word) for _, word in arrivals], False)
    shown, committed = [], []
    for first, second, size in matcher.get_matching_blocks():
        for word, (arrival, _) in zip(spoken[first : first + size], arrivals[second : second + size], strict=True):
            earlier = (update for update in updates if word["start"] < update.arrival < arrival)
            first_shown = next((update.arrival for update in earlier if _has(update.provisional, word)), arrival)
            shown.append(first_shown - word["end"])
            committed.append(arrival - word["end"])
    return shown, committed


def _plain(word: Word) -> str:
    return re.sub(r"\W", "", word["word"].lower())


def _has(words: Sequence[Word], word: Word) -> bool:
    return any(_plain(one) == _plain(word) and abs(one["end"] - word["end"]) < SAME_WORD_SECONDS for one in words)


def _speak(samples: bytes, pipe: IO[str], start: float) -> None:
    with pipe:
        for offset in range(0, len(samples), CHUNK_BYTES):
            time.sleep(max(0, start + (offset + CHUNK_BYTES) / BYTES_PER_SECOND - time.perf_counter()))
            os.write(pipe.fileno(), samples[offset : offset + CHUNK_BYTES])


def _listen(command: Command, clip: Clip, environment: dict[str, str]) -> list[Update]:
    decoder: Command = ["ffmpeg", "-loglevel", "error", "-i", clip.path, "-f", "s16le", "-ar", "16000", "-ac", "1", "-"]
    samples = subprocess.run(decoder, stdout=subprocess.PIPE, check=True).stdout
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, env=os.environ | environment
    ) as live:
        assert live.stdin and live.stdout and live.stderr
        if not any(line.startswith("Listening") for line in live.stderr):
            raise RigError(f"`fluister live` ended with status {live.wait()} before it listened.")
        start = time.perf_counter()
        threading.Thread(target=_speak, args=(samples, live.stdin, start), daemon=True).start()
        updates = []
        for line in live.stdout:
            update = json.loads(line)
            updates.append(Update(time.perf_counter() - start, update["committed"], update["provisional"]))
        print(live.stderr.read(), end="")
    if live.returncode != 0:
        raise RigError(f"`fluister live` ended with status {live.returncode}.")
    return updates
