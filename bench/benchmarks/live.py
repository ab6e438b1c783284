"""Pipes recordings into `fluister live` in real time, and measures its latency and word error rate."""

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

from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip, read_manifest
from benchmarks.options import add_program_options, add_work_option, built, flags
from benchmarks.process import Command, run
from benchmarks.program import cache_environment
from benchmarks.scoring import word_error_rate
from benchmarks.table import print_table

BYTES_PER_SECOND = 32000
CHUNK_BYTES = 640
MAX_PROVISIONAL_DELAY = 1.0
MAX_COMMITTED_DELAY = 2.5
MAX_EXTRA_ERRORS = 1.5
# Two equal words count as the same occurrence only if their end times are this close.
SAME_WORD_SECONDS = 1.0

Word = dict[str, Any]


@dataclass(frozen=True)
class Update:
    arrival: float  # Seconds since the first sample was sent.
    committed: list[Word]
    provisional: list[Word]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, help="a manifest of long recordings")
    parser.add_argument("--model", default="base", help="default: %(default)s")
    parser.add_argument("--flags", type=flags, default=(), help="extra flags for `fluister live`")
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
        passed &= medians[0] < MAX_PROVISIONAL_DELAY and medians[1] < MAX_COMMITTED_DELAY
        passed &= of_live - of_file <= MAX_EXTRA_ERRORS
        figures = (*medians, statistics.quantiles(committed, n=20)[-1], of_live, of_file)
        rows.append([clip.path.stem, *(f"{figure:.2f}" for figure in figures)])
    print_table(["Recording", "Shown, s", "Committed, s", "95% within, s", "WER, %", "WER of the file, %"], rows)
    return passed


def delays(spoken: Sequence[Word], updates: Sequence[Update]) -> tuple[list[float], list[float]]:
    """Returns the delays from the end of each word until it was first shown, and until it was committed.

    `spoken` comes from transcribing the whole file. Only words that are in both transcripts count.
    """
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
            raise BenchmarkError(f"`fluister live` exited with status {live.wait()} before it started listening.")
        start = time.perf_counter()
        threading.Thread(target=_speak, args=(samples, live.stdin, start), daemon=True).start()
        updates = []
        for line in live.stdout:
            update = json.loads(line)
            updates.append(Update(time.perf_counter() - start, update["committed"], update["provisional"]))
        print(live.stderr.read(), end="")
    if live.returncode != 0:
        raise BenchmarkError(f"`fluister live` ended with status {live.returncode}.")
    return updates
