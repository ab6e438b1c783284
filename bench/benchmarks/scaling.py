"""Measures how speed scales with the thread count, and how time and memory scale with the audio's length."""

import hashlib
import os
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.cache import Json, file_hash
from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip, by_language, read_manifest
from benchmarks.options import add_program_options, add_work_option, built, positive
from benchmarks.process import Command, Cost, describe_machine, measure, run, staged, warm_up_clip
from benchmarks.program import Fluister, Settings, cache_environment, read_result, snapshot
from benchmarks.table import print_table

PARTS = ("threads", "length")
LENGTH_FACTOR = 10
RAW_AUDIO = ("-f", "s16le", "-ar", "16000", "-ac", "1")
RAW_BYTES_PER_MINUTE = 2 * 16000 * 60


@dataclass(frozen=True)
class Case:
    name: str
    fluister: Fluister
    clip: Clip
    wrapper: Command = ()


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--file", default="", help="for --part threads: use the first recording whose file name contains this text"
    )
    parser.add_argument(
        "--minutes",
        type=positive,
        default=20,
        help="for --part length: length of the shorter recording (default: %(default)s)",
    )
    parser.add_argument("--model", default="small", help="default: %(default)s")
    parser.add_argument("--rounds", type=positive, help="default: 3 for threads, 1 for length")
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    clips = read_manifest(options.manifest)
    chosen = next((clip for clip in clips if options.file in clip.path.name), None)
    if chosen is None:
        raise BenchmarkError(f"no file name in {options.manifest} contains {options.file!r}.")
    if "threads" in options.part and options.threads == 1:
        raise BenchmarkError("--part threads needs --threads 2 or more. Raise --threads, or use --part length.")
    if "length" in options.part and len(by_language(clips)) > 1:
        raise BenchmarkError(
            f"{options.manifest} has several languages. To join its recordings, use a manifest with one."
        )
    with snapshot(built(options.fluister, "release"), options.threads) as fluister:
        with warm_up_clip(chosen) as start:
            _transcribe(Case("warm-up", fluister, start), options)
        print(f"Model {options.model}\n{describe_machine(options.threads)}")
        identical = "threads" not in options.part or _compare_threads(fluister, chosen, options)
        if "length" in options.part:
            _compare_lengths(fluister, clips, options)
    return identical


def _compare_threads(fluister: Fluister, clip: Clip, options: Namespace) -> bool:
    # fluister decodes audio on an extra thread. Without taskset, the one-thread run would use a second CPU for that.
    confine = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    cases = [
        Case("1 thread, confined to one CPU by taskset", replace(fluister, threads=1), clip, confine),
        Case(f"{fluister.threads} threads", fluister, clip),
    ]
    (one, many), results = _run_interleaved(cases, options.rounds or 3, options)
    identical = all(result["segments"] == results[0]["segments"] for result in results)
    print(f"\nSpeed on {clip.path.name}: {one.seconds / many.seconds:.2f}x")
    print(f"Segments of all {len(results)} runs: {'identical' if identical else 'DIFFERENT'}", flush=True)
    return identical


def _compare_lengths(fluister: Fluister, clips: Sequence[Clip], options: Namespace) -> None:
    joined = [join(clips, options.minutes, repeats, options.work) for repeats in (1, LENGTH_FACTOR)]
    cases = [Case(f"{clip.seconds / 60:.0f} minutes", fluister, clip) for clip in joined]
    (short, long), results = _run_interleaved(cases, options.rounds or 1, options)
    print(
        f"\n{results[1]['duration'] / results[0]['duration']:.2f}x the audio: "
        f"{long.seconds / short.seconds:.2f}x the time, {long.peak_bytes / short.peak_bytes:.2f}x the memory"
    )


def _run_interleaved(cases: Sequence[Case], rounds: int, options: Namespace) -> tuple[list[Cost], list[Json]]:
    """Prints and returns each case's best time and peak memory. Also returns every run's result, in order."""
    costs: list[list[Cost]] = [[] for _ in cases]
    results = []
    for number in range(1, rounds + 1):
        for case, own in zip(cases, costs, strict=True):
            cost, result = _transcribe(case, options)
            own.append(cost)
            results.append(result)
            print(f"Round {number} of {rounds}: {case.name}, {cost.seconds:.2f} s", file=sys.stderr)
    best = [Cost(min(cost.seconds for cost in own), max(cost.peak_bytes for cost in own)) for own in costs]
    rows = [
        [case.name, f"{cost.seconds:.2f}", f"{cost.peak_bytes / 1e6:.0f}"]
        for case, cost in zip(cases, best, strict=True)
    ]
    print()
    print_table([f"Best of {rounds}", "Time, s", "Peak memory, MB"], rows)
    return best, results


def _transcribe(case: Case, options: Namespace) -> tuple[Cost, Json]:
    with staged([case.clip]) as files:
        command = case.fluister.command(files, case.clip.language, Settings(options.model))
        return measure([*case.wrapper, *command], cache_environment(options.work)), read_result(files[0])


def join(clips: Sequence[Clip], minutes: int, repeats: int, work: Path) -> Clip:
    """Concatenates the clips, cut or looped to last `minutes`, and repeats the result `repeats` times."""
    contents = hashlib.sha256("".join(file_hash(clip.path) for clip in clips).encode()).hexdigest()[:16]
    file = work.absolute() / f"joined-{contents}-{repeats}x{minutes}-minutes.flac"
    if not file.exists():
        work.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            raw, unfinished = Path(folder, "samples"), Path(folder, file.name)
            raw.write_bytes(_samples(clips, minutes * RAW_BYTES_PER_MINUTE, raw))
            run(["ffmpeg", "-loglevel", "error", "-stream_loop", str(repeats - 1), *RAW_AUDIO, "-i", raw, unfinished])
            unfinished.rename(file)
    return Clip(file, 60 * minutes * repeats, clips[0].language, "")


def _samples(clips: Sequence[Clip], size: int, scratch: Path) -> bytearray:
    samples = bytearray()
    for clip in clips:
        if len(samples) < size:
            run(["ffmpeg", "-loglevel", "error", "-y", "-i", clip.path, *RAW_AUDIO, scratch])
            samples += scratch.read_bytes()
    if not samples:
        raise BenchmarkError(
            "the manifest's recordings contain no audio, so they cannot be joined. Use other recordings."
        )
    return (samples * (size // len(samples) + 1))[:size]
