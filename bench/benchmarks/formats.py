"""Checks that every file of a manifest decodes to its listed length."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from benchmarks.manifest import read_manifest
from benchmarks.options import add_program_options, built
from benchmarks.program import Fluister, Settings
from benchmarks.table import print_table

# Listed lengths are rounded to a millisecond, and resampling can add or drop a few samples.
TOLERANCE_SECONDS = 0.002


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="tiny")
    add_program_options(parser)


def main(options: Namespace) -> bool:
    clips = read_manifest(options.manifest)
    fluister = Fluister(built(options.fluister, "release"), options.threads)
    results = fluister.transcribe(clips, "en", Settings(options.model, beam_size=1, fallback=False))
    rows = []
    for clip, result in zip(clips, results, strict=True):
        status = "pass" if abs(result["duration"] - clip.seconds) <= TOLERANCE_SECONDS else "FAIL"
        rows.append([clip.path.name, f"{clip.seconds:.3f}", f"{result['duration']:.3f}", status])
    print_table(["File", "Listed, s", "Decoded, s", "Result"], rows)
    return all(row[-1] == "pass" for row in rows)
