"""Compares fluister's word times with openai/whisper's on one recording."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from difflib import SequenceMatcher
from importlib.metadata import version
from pathlib import Path

from benchmarks.cache import Json, ResultCache
from benchmarks.manifest import Clip, read_manifest
from benchmarks.models import model_folder
from benchmarks.options import add_program_options, add_work_option, built, flags
from benchmarks.program import Fluister, Settings
from benchmarks.table import print_table

TOLERANCE = 0.1 + 1e-6
MIN_SHARE = 0.95


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path)
    parser.add_argument(
        "--index", type=int, default=0, help="which recording of the manifest to use (default: %(default)s)"
    )
    parser.add_argument("--model", choices=("tiny", "base", "small"), default="small", help="default: %(default)s")
    parser.add_argument("--flags", type=flags, default=(), help="extra flags for fluister: --flags='--sequential'")
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    clip = read_manifest(options.manifest)[options.index]
    expected = words_of(_reference(clip, options))
    settings = Settings(options.model, flags=(*options.flags, "--word-timestamps"))
    program = Fluister(built(options.fluister, "release"), options.threads)
    pairs = pair_equal_words(expected, words_of(program.transcribe([clip], clip.language, settings)[0]))
    print(f"{clip.path.name}, model {options.model}: {len(pairs)} of {len(expected)} words are the same\n")
    shares = {" and ".join(keys): close_share(pairs, keys) for keys in (["start"], ["end"], ["start", "end"])}
    print_table(["Within 100 ms", "Words, %"], [[name, f"{100 * share:.1f}"] for name, share in shares.items()])
    return shares["start and end"] >= MIN_SHARE


def words_of(result: Json) -> list[Json]:
    """Returns the words, rejoining those that openai/whisper splits at a hyphen or an apostrophe."""
    words: list[Json] = []
    for word in (word for segment in result["segments"] for word in segment["words"]):
        if words and not word["word"].startswith(" "):
            words[-1] |= {"word": words[-1]["word"] + word["word"], "end": word["end"]}
        else:
            words.append(dict(word))
    return words


def pair_equal_words(expected: Sequence[Json], found: Sequence[Json]) -> list[tuple[Json, Json]]:
    first, second = (
        ["".join(filter(str.isalnum, word["word"].lower())) for word in side] for side in (expected, found)
    )
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return [(expected[block.a + step], found[block.b + step]) for block in blocks for step in range(block.size)]


def close_share(pairs: Sequence[tuple[Json, Json]], keys: Sequence[str]) -> float:
    close = [all(abs(one[key] - other[key]) <= TOLERANCE for key in keys) for one, other in pairs]
    return sum(close) / max(len(close), 1)


def _reference(clip: Clip, options: Namespace) -> Json:
    cache = ResultCache(options.work, "word-times", options.model, version("openai-whisper"))
    if (result := cache.get(clip)) is None:
        from benchmarks.openai_whisper import time_words  # Loads torch.

        result = time_words(model_folder(options.model), options.model, clip, options.threads)
        cache.put(clip, result)
    return result
