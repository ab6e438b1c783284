"""Checks that fluister, at float32 and in its sequential mode, produces the same tokens as openai/whisper."""

import functools
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.cache import ResultCache, file_hash
from benchmarks.difference import first_difference
from benchmarks.manifest import Clip, read_manifests, spread
from benchmarks.models import model_folder
from benchmarks.options import add_program_options, add_work_option, built, positive
from benchmarks.program import FLOAT32_FLAGS, Fluister, Settings, snapshot
from benchmarks.table import print_table

if TYPE_CHECKING:
    from benchmarks.openai_whisper import OpenAiWhisper

MIN_EQUAL_PERCENT = 98
# In nats. The limit for sequences is lower because their score is a mean, which dilutes the effect of one token.
NEAR_TIE_OF_TOKENS = 0.01
NEAR_TIE_OF_SEQUENCES = 0.001


@dataclass(frozen=True)
class Outcome:
    model: str
    beam_size: int
    clips: int
    gaps: Sequence[float]  # One for each clip that differs.

    def near_ties(self) -> int:
        return sum(gap <= _near_tie(self.beam_size) for gap in self.gaps)

    def passed(self) -> bool:
        equal = self.clips - len(self.gaps)
        return 100 * equal >= MIN_EQUAL_PERCENT * self.clips and self.near_ties() == len(self.gaps)

    def row(self) -> list[str]:
        counts = (self.beam_size, self.clips, self.clips - len(self.gaps), self.near_ties())
        return [self.model, *map(str, counts), "pass" if self.passed() else "FAIL"]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument(
        "--clips",
        type=positive,
        default=100,
        help="number of clips, spread evenly over the manifests (default: %(default)s)",
    )
    parser.add_argument("--model", nargs="+", default=["tiny", "base"])
    parser.add_argument("--beam-size", nargs="+", type=positive, default=[1, 5])
    parser.add_argument("--reference-only", action="store_true", help="only compute and cache openai/whisper's results")
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    clips = spread(read_manifests(options.manifests), options.clips)
    if options.reference_only:
        for model in options.model:
            _fill_reference(model, clips, options)
        return True
    outcomes = []
    with snapshot(built(options.fluister, "release"), options.threads) as fluister:
        for model in options.model:
            _fill_reference(model, clips, options)
            outcomes += [_compare(fluister, model, beam_size, clips, options) for beam_size in options.beam_size]
    print_table(["Model", "Beam", "Clips", "Equal", "Near ties", "Result"], [outcome.row() for outcome in outcomes])
    return all(outcome.passed() for outcome in outcomes)


def _near_tie(beam_size: int) -> float:
    return NEAR_TIE_OF_TOKENS if beam_size == 1 else NEAR_TIE_OF_SEQUENCES


@functools.lru_cache(maxsize=1)
def _reference(model: str, threads: int) -> "OpenAiWhisper":
    from benchmarks.openai_whisper import OpenAiWhisper  # Loads torch.

    return OpenAiWhisper(model_folder(model), threads)


def _reference_cache(model: str, beam_size: int, work: Path) -> ResultCache:
    return ResultCache(work, f"openai-whisper-{version('openai-whisper')}", model, f"beam-{beam_size}")


def _fill_reference(model: str, clips: Sequence[Clip], options: Namespace) -> None:
    for number, clip in enumerate(clips, 1):
        for beam_size in options.beam_size:
            cache = _reference_cache(model, beam_size, options.work)
            if cache.get(clip) is None:
                print(f"openai/whisper, {model}, beam {beam_size}: clip {number} of {len(clips)}", file=sys.stderr)
                cache.put(clip, _reference(model, options.threads).transcribe(clip, beam_size))


def _compare(fluister: Fluister, model: str, beam_size: int, clips: Sequence[Clip], options: Namespace) -> Outcome:
    settings = Settings(model, beam_size, fallback=False, flags=FLOAT32_FLAGS)
    theirs = _reference_cache(model, beam_size, options.work)
    ours = ResultCache(options.work, "parity", model, f"program-{file_hash(fluister.path)}", settings.search_key())
    fluister.fill(ours, clips, settings)
    gaps = []
    for clip in clips:
        expected, found = theirs.get(clip), ours.get(clip)
        assert expected is not None and found is not None
        if difference := first_difference(expected, found):
            gap = _reference(model, options.threads).gap(clip, beam_size, difference)
            gaps.append(gap)
            status = "a near tie" if gap <= _near_tie(beam_size) else "NOT a near tie"
            print(
                f"{clip.path.name}, {model}, beam {beam_size}: differs at token {difference.position()} of the window "
                f"at frame {difference.seek or 0}; gap {gap:.5f}, {status}\n"
                f"  openai/whisper:{expected['text']}\n    {difference.expected}\n"
                f"  fluister:      {found['text']}\n    {difference.found}"
            )
    return Outcome(model, beam_size, len(clips), gaps)
