"""Checks that the default configuration is about as accurate as the float32 baseline."""

import json
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from benchmarks.cache import ResultCache, file_hash
from benchmarks.engines import instruction_set_flags
from benchmarks.manifest import Clip, read_manifests
from benchmarks.options import add_helpers_option, add_program_options, add_work_option, built, flags, positive
from benchmarks.process import run
from benchmarks.program import FLOAT32_FLAGS, Fluister, Settings, modules_of, snapshot
from benchmarks.scoring import word_error_rate
from benchmarks.table import print_table


@dataclass(frozen=True)
class Part:
    manifests: tuple[str, ...]
    points: Fraction
    percent: int

    def limit(self, baseline: Fraction) -> Fraction:
        """The WER may exceed the baseline by `points` (absolute) or by `percent` (relative), whichever is larger."""
        return baseline + max(self.points, baseline * self.percent / 100)


PARTS = {
    "english": Part(("clean.tsv", "other.tsv", "meetings.tsv"), Fraction("0.2"), 3),
    "languages": Part(("languages.tsv",), Fraction(0), 5),
    "chapters": Part(("chapters.tsv",), Fraction("0.3"), 5),
}
DIVERGENCE = "divergence"
MAX_MILLINATS = {"tiny": 4, "base": 2, "small": 1}
SIDES = ("float32", "default")


@dataclass(frozen=True)
class Check:
    """One row of the report. A value is None if some of its clips have not been transcribed yet."""

    model: str
    part: str
    baseline: Fraction | None
    found: Fraction | None
    limit: Fraction | None

    def status(self) -> str:
        if self.found is None or self.limit is None:
            return "incomplete"
        return "pass" if self.found <= self.limit else "FAIL"

    def row(self) -> list[str]:
        figures = ("" if value is None else f"{float(value):.2f}" for value in (self.baseline, self.found, self.limit))
        unit = "KL, millinats" if self.part == DIVERGENCE else "WER, %"
        return [self.model, self.part, unit, *figures, self.status()]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("speech", type=Path, help="the folder with the manifests")
    parser.add_argument("--model", nargs="+", choices=MAX_MILLINATS, default=list(MAX_MILLINATS))
    parser.add_argument("--part", nargs="+", choices=[DIVERGENCE, *PARTS], default=[DIVERGENCE, *PARTS])
    parser.add_argument("--side", choices=SIDES, help="run only this configuration, and skip the KL divergence")
    parser.add_argument("--device", default="cpu", help="device for the default configuration (default: %(default)s)")
    parser.add_argument(
        "--flags", type=flags, default=(), help="extra flags for the default configuration: --flags='--stretch 4'"
    )
    parser.add_argument("--avx2", action="store_true", help="limit the default configuration to AVX2")
    parser.add_argument("--beam-size", type=positive, default=5)
    parser.add_argument("--no-fallback", action="store_true", help="decode at temperature 0 only")
    parser.add_argument(
        "--discard-float32", action="store_true", help="delete the cached float32 results of the chosen models"
    )
    add_program_options(parser)
    add_helpers_option(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    clips = {
        name: read_manifests(options.speech / manifest for manifest in part.manifests)
        for name, part in PARTS.items()
        if name in options.part
    }
    checks = []
    with snapshot(built(options.fluister, "release"), options.threads) as fluister:
        if options.discard_float32:
            for model in options.model:
                ResultCache(options.work, "accuracy", model, "float32").discard()
        if DIVERGENCE in options.part and not options.side:
            checks += [_check_divergence(model, options) for model in options.model]
        for model in options.model:
            checks += [_check_part(fluister, model, name, clips[name], options) for name in clips]
    print(f"Flags of the default configuration: {shlex.join(_default_flags(options))}\n")
    print_table(
        ["Model", "Part", "Measure", "float32", "Default", "Limit", "Result"], [check.row() for check in checks]
    )
    return all(check.status() != "FAIL" for check in checks)


def _default_flags(options: Namespace) -> tuple[str, ...]:
    return ("--device", options.device, *instruction_set_flags(options), *options.flags)


def _check_divergence(model: str, options: Namespace) -> Check:
    helper = built(options.helpers / "fluister-divergence", "test")
    instruction_set = ["avx2"] if options.avx2 else []
    result = json.loads(run([helper, model, options.speech, options.device, str(options.threads), *instruction_set]))
    return Check(model, DIVERGENCE, None, Fraction(result["millinats"]), Fraction(MAX_MILLINATS[model]))


def _check_part(fluister: Fluister, model: str, part: str, clips: Sequence[Clip], options: Namespace) -> Check:
    baseline, found = (_rate(fluister, model, side, clips, options) for side in SIDES)
    return Check(model, part, baseline, found, None if baseline is None else PARTS[part].limit(baseline))


def _rate(fluister: Fluister, model: str, side: str, clips: Sequence[Clip], options: Namespace) -> Fraction | None:
    if side == "float32":
        # The baseline is slow to compute and rarely changes, so its cache key leaves out the program's hash.
        version, side_flags = side, FLOAT32_FLAGS
    else:
        side_flags = _default_flags(options)
        version = shlex.join([f"program-{file_hash(fluister.path, *modules_of(fluister.path))}", *side_flags])
    settings = Settings(model, options.beam_size, fallback=not options.no_fallback, flags=side_flags)
    cache = ResultCache(options.work, "accuracy", model, version, settings.search_key())
    if options.side in (None, side):
        fluister.fill(cache, clips, settings)
    texts = [result["text"] for clip in clips if (result := cache.get(clip)) is not None]
    return word_error_rate(clips, texts) if len(texts) == len(clips) else None
