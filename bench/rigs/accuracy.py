"""The accuracy gate: checks that the default configuration is as good as float32."""

import json
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from rigs.cache import ResultCache, file_hash
from rigs.engines import instruction_set_flags
from rigs.manifest import Clip, read_manifests
from rigs.options import add_helpers_option, add_program_options, add_work_option, built, flags, positive
from rigs.process import run
from rigs.program import FLOAT32_FLAGS, Fluister, Settings, frozen, modules_of
from rigs.scoring import word_error_rate
from rigs.table import print_table


@dataclass(frozen=True)
class Part:
    manifests: tuple[str, ...]
    points: Fraction
    percent: int

    def limit(self, baseline: Fraction) -> Fraction:
        """The rate may rise by `points` or by `percent` of itself, whichever is more."""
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
    """None stands for what has not been run in full."""

    model: str
    part: str
    baseline: Fraction | None
    found: Fraction | None
    limit: Fraction | None

    def verdict(self) -> str:
        if self.found is None or self.limit is None:
            return "incomplete"
        return "pass" if self.found <= self.limit else "MISS"

    def row(self) -> list[str]:
        figures = ("" if value is None else f"{float(value):.2f}" for value in (self.baseline, self.found, self.limit))
        unit = "KL, millinats" if self.part == DIVERGENCE else "WER, %"
        return [self.model, self.part, unit, *figures, self.verdict()]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("speech", type=Path, help="the folder with the manifests")
    parser.add_argument("--model", nargs="+", choices=MAX_MILLINATS, default=list(MAX_MILLINATS))
    parser.add_argument("--part", nargs="+", choices=[DIVERGENCE, *PARTS], default=[DIVERGENCE, *PARTS])
    parser.add_argument("--side", choices=SIDES, help="transcribe only this one, and skip the divergence")
    parser.add_argument("--device", default="cpu", help="that of the default side (default: %(default)s)")
    parser.add_argument("--flags", type=flags, default=(), help="added to the default side: --flags='--stretch 4'")
    parser.add_argument("--avx2", action="store_true", help="hold the default side to AVX2")
    parser.add_argument("--beam-size", type=positive, default=5)
    parser.add_argument("--no-fallback", action="store_true", help="decode at temperature 0 only")
    parser.add_argument("--discard-float32", action="store_true", help="forget the chosen models' float32 results")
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
    with frozen(built(options.fluister, "release"), options.threads) as fluister:
        if options.discard_float32:
            for model in options.model:
                ResultCache(options.work, "accuracy", model, "float32").discard()
        if DIVERGENCE in options.part and not options.side:
            checks += [_check_divergence(model, options) for model in options.model]
        for model in options.model:
            checks += [_check_part(fluister, model, name, clips[name], options) for name in clips]
    print(f"The default side's error rates are with {shlex.join(_default_flags(options))}\n")
    print_table(
        ["Model", "Part", "Measure", "float32", "Default", "Limit", "Verdict"], [check.row() for check in checks]
    )
    return all(check.verdict() != "MISS" for check in checks)


def _default_flags(options: Namespace) -> tuple[str, ...]:
    return ("--device", options.device, *instruction_set_flags(options), *options.flags)


def _check_divergence(model: str, options: Namespace) -> Check:
    helper = built(options.helpers / "fluister-divergence", "test")
    held = ["avx2"] if options.avx2 else []
    result = json.loads(run([helper, model, options.speech, options.device, str(options.threads), *held]))
    return Check(model, DIVERGENCE, None, Fraction(result["millinats"]), Fraction(MAX_MILLINATS[model]))


def _check_part(fluister: Fluister, model: str, part: str, clips: Sequence[Clip], options: Namespace) -> Check:
    baseline, found = (_rate(fluister, model, side, clips, options) for side in SIDES)
    return Check(model, part, baseline, found, None if baseline is None else PARTS[part].limit(baseline))


def _rate(fluister: Fluister, model: str, side: str, clips: Sequence[Clip], options: Namespace) -> Fraction | None:
    if side == "float32":
        # These results are slow to make and change only with the search, so they outlive the program.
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
