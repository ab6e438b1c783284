"""How well English subtitles meet broadcast norms."""

import argparse
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmarks import options as shared
from benchmarks.manifest import read_manifest
from benchmarks.process import run
from benchmarks.table import print_table

MIN_MILLISECONDS = 833
MIN_GAP_MILLISECONDS = 83
MAX_CHARACTERS_PER_SECOND = 20
FUNCTION_WORDS = re.compile(
    r"a|an|the|my|your|his|her|its|our|their|and|or|but|nor|so|yet|because|if|that|than|as|when|while|since|until|"
    r"although|unless|whether|of|in|on|at|to|for|with|from|by|about|into|onto|over|under|after|before|between|through|"
    r"during|without|within|against|among|around|across|along|like|up|down|out|off|near",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Cue:
    start: int
    end: int
    lines: list[str]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path)
    shared.add_program_options(parser)


def read_cues(srt: str) -> list[Cue]:
    cues = []
    for block in srt.strip().split("\n\n"):
        _, times, *lines = block.split("\n")
        start, end = (
            ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int(rest)
            for hours, minutes, seconds, rest in re.findall(r"(\d+):(\d+):(\d+),(\d+)", times)
        )
        cues.append(Cue(start, end, lines))
    return cues


def main(options: argparse.Namespace) -> bool:
    program = shared.built(options.fluister, "release")
    files = [
        read_cues(run([program, clip.path, "--language", "en", "-f", "srt", "-o", "-", "--quiet"]))
        for clip in read_manifest(options.manifest)
    ]
    cues = [cue for file in files for cue in file]
    gaps = [later.start - cue.end for file in files for cue, later in pairwise(file)]
    speeds = [1000 * len(" ".join(cue.lines)) / (cue.end - cue.start) for cue in cues]
    last_words = [cue.lines[0].split()[-1] for cue in cues if len(cue.lines) == 2]
    # Each fault, where it was looked for, and the largest percentage that passes.
    faults = [
        ("Shorter than 5/6 s", [cue.end - cue.start < MIN_MILLISECONDS for cue in cues], 3),
        ("Overlap", [gap < 0 for gap in gaps], 0),
        ("Gap under two frames", [gap < MIN_GAP_MILLISECONDS for gap in gaps], 100),
        ("Over 20 characters a second", [speed > MAX_CHARACTERS_PER_SECOND for speed in speeds], 100),
        ("Line ends in a function word", [bool(FUNCTION_WORDS.fullmatch(word)) for word in last_words], 8),
    ]
    print_table(
        ["Fault", "Count", "Share"],
        [
            [name, f"{sum(found)} of {len(found)}", f"{sum(found) / max(len(found), 1):.1%}"]
            for name, found, _ in faults
        ],
    )
    return all(100 * sum(found) <= limit * len(found) for _, found, limit in faults)
