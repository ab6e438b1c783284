"""Measures the time, memory and word error rate of fluister and other engines on the same recordings."""

import statistics
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from benchmarks.engines import OTHER_ENGINES, Engine, choose_engines, environment
from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip, by_language, read_manifest
from benchmarks.options import add_program_options, add_work_option, flags, positive
from benchmarks.process import describe_machine, measure, run, staged, warm_up_clip
from benchmarks.scoring import word_error_rate
from benchmarks.table import print_table

HEADER = (
    "Engine",
    "Median time (range), s",
    "Best time, s",
    "Peak memory, MB",
    "WER, %",
    "Speed, median",
    "Speed, best",
)


@dataclass(frozen=True)
class Round:
    seconds: float
    peak_bytes: int
    error_rate: Fraction


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--file", help="use only the recordings whose file name contains this text")
    parser.add_argument("--first", type=positive, metavar="N", help="use only the first N recordings")
    parser.add_argument("--model", default="small", help="default: %(default)s")
    parser.add_argument("--beam-size", type=positive, default=5, help="default: %(default)s")
    parser.add_argument("--rounds", type=positive, default=3, help="default: %(default)s")
    parser.add_argument(
        "--flags",
        type=flags,
        action="append",
        default=[],
        help="also run fluister with these flags; may be repeated: --flags='--padding full'",
    )
    parser.add_argument(
        "--peers",
        dest="other_engines",
        nargs="*",
        choices=OTHER_ENGINES,
        help="the engines to compare with (default: all, but whisper.cpp only if --whisper-cpp is given)",
    )
    parser.add_argument("--avx2", action="store_true", help="limit fluister and faster-whisper to AVX2")
    parser.add_argument("--ctranslate2-model", type=Path, metavar="FOLDER", help="default: converted from --model")
    parser.add_argument("--whisper-cpp", type=Path, metavar="PROGRAM", help="the path of whisper-cli")
    parser.add_argument(
        "--whisper-cpp-model", type=Path, nargs="+", metavar="FILE", help="ggml models; each gets its own row"
    )
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    clips = [clip for clip in read_manifest(options.manifest) if (options.file or "") in clip.path.name]
    if not clips:
        raise BenchmarkError(f"no file name in {options.manifest} contains {options.file!r}.")
    clips = clips[: options.first]
    word_error_rate(clips, [""] * len(clips))  # Fails early if the clips have no reference transcripts.
    engines, variables = choose_engines(options), environment(options)
    _warm_up(engines, clips, variables)

    rounds: list[list[Round]] = [[] for _ in engines]
    for number in range(1, options.rounds + 1):
        for engine, done in zip(engines, rounds, strict=True):
            done.append(_run_round(engine, clips, variables))
            print(f"Round {number} of {options.rounds}: {engine.name}, {done[-1].seconds:.2f} s", file=sys.stderr)

    audio_seconds = sum(clip.seconds for clip in clips)
    print(f"{options.manifest.name}, files: {len(clips)}, audio: {audio_seconds:.1f} s")
    print(f"Model {options.model}, beam {options.beam_size}, rounds: {options.rounds}")
    print(f"{describe_machine(options.threads)}{', limited to AVX2' if options.avx2 else ''}")
    print("; ".join(dict.fromkeys(engine.version for engine in engines)), end="\n\n")
    figures = summarize(rounds, fluister_rows=sum(engine.is_fluister for engine in engines))
    rows = [[engine.name, *row] for engine, row in zip(engines, figures, strict=True)]
    print_table(HEADER, rows)
    if not all(engine.is_fluister for engine in engines):
        print("\nSpeed is relative to the fastest engine other than fluister.")
    return True


def summarize(rounds: Sequence[Sequence[Round]], fluister_rows: int) -> list[list[str]]:
    """Returns the table cells of each engine, without its name.

    `rounds` has one list of rounds per engine, and the first `fluister_rows` engines are configurations of fluister.
    The memory is the highest of any round. The word error rate is that of the fastest round.
    """
    best = [min(own, key=lambda one: one.seconds) for own in rounds]
    medians = [statistics.median(one.seconds for one in own) for own in rounds]
    median_speeds = _relative_speeds(medians, fluister_rows)
    best_speeds = _relative_speeds([one.seconds for one in best], fluister_rows)
    return [
        [
            f"{median:.2f} ({fastest.seconds:.2f} to {max(one.seconds for one in own):.2f})",
            f"{fastest.seconds:.2f}",
            f"{max(one.peak_bytes for one in own) / 1e6:.0f}",
            f"{float(fastest.error_rate):.2f}",
            *speeds,
        ]
        for own, fastest, median, *speeds in zip(rounds, best, medians, median_speeds, best_speeds, strict=True)
    ]


def _relative_speeds(times: Sequence[float], fluister_rows: int) -> list[str]:
    """Divides the lowest time of the other engines by each time. The cells are empty if only fluister ran."""
    reference = min(times[fluister_rows:], default=None)
    return ["" if reference is None else f"{reference / time:.2f}x" for time in times]


def _run_round(engine: Engine, clips: Sequence[Clip], variables: Mapping[str, str]) -> Round:
    """Starts one process per language, because the engines accept only one language per command."""
    costs = []
    texts: dict[Clip, str] = {}
    for language, group in by_language(clips).items():
        with staged(group) as files:
            costs.append(measure(engine.command(files, language), variables))
            texts.update(zip(group, map(engine.read_text, files), strict=True))
    error_rate = word_error_rate(clips, [texts[clip] for clip in clips])
    return Round(sum(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs), error_rate)


def _warm_up(engines: Sequence[Engine], clips: Sequence[Clip], variables: Mapping[str, str]) -> None:
    """Prepares fluister's weights, loads all files into the page cache, and fails early if an engine cannot start."""
    for clip in clips:
        clip.path.read_bytes()
    with warm_up_clip(clips[0]) as start:
        for engine in engines:
            with staged([start]) as files:
                run(engine.command(files, start.language), environment=variables)
                engine.read_text(files[0])
