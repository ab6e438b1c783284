"""The accuracy check: compares configurations and engines on the same recordings, with confidence intervals."""

import json
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.accuracy_sets import SETS, load_set
from benchmarks.bootstrap import Difference, paired_difference
from benchmarks.cache import ResultCache, file_hash
from benchmarks.engines import environment, faster_whisper, instruction_set_flags
from benchmarks.faults import Block, Faults, find_faults
from benchmarks.manifest import Clip
from benchmarks.options import add_helpers_option, add_program_options, add_work_option, built, flags, positive
from benchmarks.process import run, staged
from benchmarks.program import Fluister, Settings, modules_of, snapshot
from benchmarks.table import print_table

MAX_MILLINATS = {"tiny": 4, "base": 2}
MAX_MILLINATS_OF_LARGER_MODELS = 1
MAX_MILLINATS_WITH_MERGING = 4

EXACT_FLAGS = ("--padding", "full", "--merging", "off", "--beam-pruning", "off")
MAX_POINTS_LOST = 0.6
CLIPS_PER_CHANGED_LANGUAGE = 80
MAX_CHANGE_IN_MARKS = 0.1

MAX_UNPUNCTUATED_WORDS = 50
MAX_SHARE_IN_WRONG_LANGUAGE = 0.05

# The sets that each check uses, unless --set names others.
CHECKS = {
    "divergence": (),
    "approximations": ("english", "languages", "conversations"),
    "engines": ("conversations", "songs", "music", "speech-over-music", "switching"),
}

Requirement = tuple[str, bool]  # What is required, with the measured value, and whether it holds.


@dataclass(frozen=True)
class Scores:
    """The faults of one configuration, for each recording of one set."""

    name: str
    faults: Sequence[Faults]

    def total(self, count: Callable[[Faults], int]) -> int:
        return sum(map(count, self.faults))

    def blocks(self) -> list[Block]:
        return [block for faults in self.faults for block in faults.blocks]

    def errors(self) -> int:
        return sum(block.errors for block in self.blocks())

    def compared_with(self, other: "Scores") -> Difference:
        return paired_difference(self.blocks(), other.blocks())


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("speech", type=Path, nargs="+", help="folders with manifests; those of one name are joined")
    parser.add_argument("--model", nargs="+", default=["tiny", "base", "small"], dest="models")
    parser.add_argument("--check", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--set", nargs="+", choices=SETS, dest="sets", help="default: those of each check")
    parser.add_argument("--half", type=int, choices=(1, 2), help="use only the odd (1) or even (2) recordings of a set")
    parser.add_argument("--device", default="cpu", help="device of the configuration under test (default: %(default)s)")
    parser.add_argument(
        "--flags", type=flags, default=(), help="extra flags for the configuration under test: --flags='--stretch 4'"
    )
    parser.add_argument(
        "--baseline",
        type=flags,
        default=EXACT_FLAGS,
        help=f"flags of the baseline of `approximations` (default: {shlex.join(EXACT_FLAGS)})",
    )
    parser.add_argument("--avx2", action="store_true", help="limit the configuration under test to AVX2")
    parser.add_argument("--beam-size", type=positive, default=5)
    parser.set_defaults(ctranslate2_model=None)
    add_program_options(parser)
    add_helpers_option(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    checks = {"divergence": _check_divergence, "approximations": _check_approximations, "engines": _check_engines}
    names = {check: options.sets or CHECKS[check] for check in options.check if CHECKS[check]}
    sets = {name: load_set(name, options.speech, options.work) for name in set().union(*names.values())}
    if options.half:
        sets = {name: clips[options.half - 1 :: 2] for name, clips in sets.items()}
    rows = []
    with snapshot(built(options.fluister, "release"), options.threads) as fluister:
        for model in options.models:
            scorer = Scorer(fluister, Namespace(**vars(options), model=model))
            for check in options.check:
                for text, holds in checks[check](scorer, {name: sets[name] for name in names.get(check, ())}):
                    rows.append([model, check, text, "pass" if holds else "FAIL"])
    print_table(["Model", "Check", "Requirement", "Result"], rows)
    return all(row[-1] == "pass" for row in rows)


@dataclass(frozen=True)
class Scorer:
    """Transcribes recordings with `options.model`, or takes the cached results. The language is always detected."""

    fluister: Fluister
    options: Namespace

    def under_test(self, clips: Sequence[Clip]) -> Scores:
        options = self.options
        return self._fluister(clips, options.device, (*instruction_set_flags(options), *options.flags))

    def baseline(self, clips: Sequence[Clip]) -> Scores:
        return self._fluister(clips, "cpu", self.options.baseline)

    def faster_whisper(self, clips: Sequence[Clip], extra: tuple[str, ...]) -> Scores:
        options = self.options
        engine = faster_whisper(1, options)
        name = shlex.join(["faster-whisper", *extra])
        cache = ResultCache(options.work, "accuracy", options.model, engine.version, name, f"beam-{options.beam_size}")
        for clip in clips:
            if cache.get(clip) is None:
                print(f"{name}: {clip.path.name}", file=sys.stderr)
                with staged([clip]) as files:
                    run([*engine.command(files, "auto"), *extra], environment=environment(options))
                    cache.put(clip, json.loads(Path(f"{files[0]}.json").read_bytes()))
        return _score(name, clips, cache)

    def _fluister(self, clips: Sequence[Clip], device: str, extra: tuple[str, ...]) -> Scores:
        all_flags = ("--device", device, "--word-timestamps", *extra)
        settings = Settings(self.options.model, self.options.beam_size, flags=all_flags, detects_language=True)
        program = f"program-{file_hash(self.fluister.path, *modules_of(self.fluister.path))}"
        key = (settings.model, program, shlex.join(all_flags), settings.search_key())
        cache = ResultCache(self.options.work, "accuracy", *key)
        self.fluister.fill(cache, clips, settings)
        name = shlex.join(["fluister", *(() if device == "cpu" else ("--device", device)), *extra])
        return _score(name, clips, cache)


def _score(name: str, clips: Sequence[Clip], cache: ResultCache) -> Scores:
    return Scores(name, [find_faults(clip, result) for clip in clips if (result := cache.get(clip)) is not None])


def _check_divergence(scorer: Scorer, _: dict[str, list[Clip]]) -> Iterator[Requirement]:
    options = scorer.options
    helper = built(options.helpers / "fluister-divergence", "test")
    arguments = [options.model, options.speech[0], options.device, str(options.threads)]
    measured = json.loads(run([helper, *arguments, *(["avx2"] if options.avx2 else [])]))
    millinats, merged = measured["millinats"], measured["millinats_with_merging"]
    limit = MAX_MILLINATS.get(options.model, MAX_MILLINATS_OF_LARGER_MODELS)
    yield f"KL divergence of {millinats:.2f} millinats is at most {limit}", millinats <= limit
    limit = MAX_MILLINATS_WITH_MERGING
    yield f"with the default merging, {merged:.2f} millinats is at most {limit}", merged <= limit


def _check_approximations(scorer: Scorer, sets: dict[str, list[Clip]]) -> Iterator[Requirement]:
    own_faults: list[Faults] = []
    exact_faults: list[Faults] = []
    for name, clips in sets.items():
        own, exact = scorer.under_test(clips), scorer.baseline(clips)
        _print_scores(f"{scorer.options.model}, {name}", [own, exact])
        difference = own.compared_with(exact)
        yield f"{name}: WER {difference} is not worse beyond chance", not difference.is_worse_beyond_chance()
        own_faults += own.faults
        exact_faults += exact.faults
    own, exact = Scores("", own_faults), Scores("", exact_faults)
    pooled = own.compared_with(exact)
    yield f"pooled: WER {pooled} ends at or below +{MAX_POINTS_LOST}", pooled.high <= MAX_POINTS_LOST
    changed = sum(one.detected != other.detected for one, other in zip(own_faults, exact_faults, strict=True))
    yield (
        f"the language of {changed} in {len(own_faults)} clips differs, at most 1 in {CLIPS_PER_CHANGED_LANGUAGE}",
        changed * CLIPS_PER_CHANGED_LANGUAGE <= len(own_faults),
    )
    marks, expected = (scores.total(lambda faults: faults.marks) for scores in (own, exact))
    yield (
        f"{marks} punctuation marks are within {MAX_CHANGE_IN_MARKS:.0%} of {expected}",
        abs(marks - expected) <= MAX_CHANGE_IN_MARKS * expected,
    )


def _check_engines(scorer: Scorer, sets: dict[str, list[Clip]]) -> Iterator[Requirement]:
    for name, clips in sets.items():
        own = scorer.under_test(clips)
        others = [scorer.faster_whisper(clips, extra) for extra in ((), ("--vad",))]
        _print_scores(f"{scorer.options.model}, {name}", [own, *others])
        for text, holds in _requirements_of_set(name, own, min(others, key=Scores.errors)):
            yield f"{name}: {text}", holds


def _requirements_of_set(name: str, own: Scores, best: Scores) -> Iterator[Requirement]:
    written = own.total(lambda faults: faults.written)
    if name == "music":
        yield f"{written} words, where there are none", written == 0
        return
    difference = own.compared_with(best)
    yield f"WER {difference} against {best.name} is not worse beyond chance", not difference.is_worse_beyond_chance()
    if name == "switching":
        share = own.total(lambda faults: faults.wrong_language) / max(1, written)
        text = f"{share:.1%} of the words are in the wrong language, at most {MAX_SHARE_IN_WRONG_LANGUAGE:.0%}"
        yield text, share <= MAX_SHARE_IN_WRONG_LANGUAGE
    else:
        mixed = own.total(lambda faults: len(faults.languages) > 1)
        yield f"{mixed} recordings have a second language, where none has", mixed == 0
    if name == "conversations":
        missing, other_missing = (scores.total(lambda faults: faults.missing) for scores in (own, best))
        yield f"{missing} missing words are fewer than {other_missing}", missing < other_missing
        longest = max(faults.unpunctuated for faults in own.faults)
        text = f"{longest} words in a row have no punctuation, at most {MAX_UNPUNCTUATED_WORDS}"
        yield text, longest <= MAX_UNPUNCTUATED_WORDS
        unplaced = own.total(lambda faults: faults.unplaced_runs)
        yield f"{unplaced} runs of words take no time, where none may", unplaced == 0


def _print_scores(title: str, all_scores: Sequence[Scores]) -> None:
    words = sum(block.words for block in all_scores[0].blocks())

    def percent(count: int) -> str:
        return f"{100 * count / words:.2f}" if words else ""

    columns: dict[str, Callable[[Scores], object]] = {
        "Configuration": lambda scores: scores.name,
        "WER, %": lambda scores: percent(scores.errors()),
        "First row minus this": lambda scores: (
            all_scores[0].compared_with(scores) if words and scores is not all_scores[0] else ""
        ),
        "Wrong and missing, %": lambda scores: percent(scores.total(lambda faults: faults.wrong + faults.missing)),
        "Missing": lambda scores: scores.total(lambda faults: faults.missing),
        "Inserted": lambda scores: scores.total(lambda faults: faults.inserted),
        "Inserted runs": lambda scores: scores.total(lambda faults: faults.inserted_runs),
        "Longest unpunctuated": lambda scores: max((faults.unpunctuated for faults in scores.faults), default=0),
        "Wrong language": lambda scores: scores.total(lambda faults: faults.wrong_language),
    }
    print(f"{title}: {len(all_scores[0].faults)} recordings, {words} words\n")
    print_table(list(columns), [[str(cell(scores)) for cell in columns.values()] for scores in all_scores])
    print()
