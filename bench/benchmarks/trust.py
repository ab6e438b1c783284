"""Compares word error rates with other engines on long recordings, and checks for hallucinations in non-speech."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from benchmarks.cache import Json, ResultCache
from benchmarks.engines import Engine, environment, faster_whisper, whisper_cpp
from benchmarks.errors import BenchmarkError
from benchmarks.gapped_recording import Gap, assemble
from benchmarks.manifest import Clip, read_manifest, read_manifests
from benchmarks.options import add_program_options, add_work_option, built, flags
from benchmarks.process import Command, run, staged
from benchmarks.program import Fluister, Settings
from benchmarks.scoring import word_error_rate
from benchmarks.table import print_table

PARTS = ("gaps", "chapters")
OTHER_ENGINES = ("faster-whisper", "whisper.cpp")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("speech", type=Path, help="the folder with the manifests")
    parser.add_argument("--model", default="small", help="default: %(default)s")
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=OTHER_ENGINES,
        default=OTHER_ENGINES,
        dest="other_engines",
        help="the engines to compare with (default: all)",
    )
    parser.add_argument(
        "--peers-only",
        dest="others_only",
        action="store_true",
        help="only compute and cache the other engines' transcripts",
    )
    parser.add_argument("--flags", type=flags, default=(), help="extra flags for fluister: --flags='--stretch 4'")
    parser.add_argument("--whisper-cpp", type=Path, metavar="PROGRAM", help="the path of whisper-cli")
    parser.add_argument("--whisper-cpp-model", type=Path, metavar="FILE")
    parser.add_argument("--whisper-cpp-vad-model", type=Path, metavar="FILE")
    parser.set_defaults(beam_size=5, avx2=False, ctranslate2_model=None)
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    passed = True
    if "gaps" in options.part:
        sources = read_manifests(options.speech / name for name in ("clean.tsv", "other.tsv"))
        clip, gaps = assemble(sources, options.work.absolute() / "gapped-recording.wav")
        passed &= _check("gaps", [clip], gaps, options)
    if "chapters" in options.part:
        passed &= _check("chapters", read_manifest(options.speech / "chapters.tsv"), [], options)
    return passed


def words_in_gaps(result: Json, gaps: Sequence[Gap]) -> list[str]:
    """Returns the words that overlap a gap, however slightly."""
    words = (word for segment in result["segments"] for word in segment["words"])
    return [word["word"] for word in words if any(word["end"] > gap.start and word["start"] < gap.end for gap in gaps)]


def _check(part: str, clips: Sequence[Clip], gaps: Sequence[Gap], options: Namespace) -> bool:
    others = {
        engine.name: _error_rate_of(engine, clips, options) for engine in _other_engines(options, with_vad=bool(gaps))
    }
    if options.others_only:
        return True
    settings = Settings(options.model, flags=(*options.flags, *(["--word-timestamps"] if gaps else [])))
    results = Fluister(built(options.fluister, "release"), options.threads).transcribe(clips, "en", settings)
    own = word_error_rate(clips, [result["text"] for result in results])
    print(f"{part}: {sum(clip.seconds for clip in clips):.0f} s, model {options.model}\n")
    rates = {"fluister": own} | others
    print_table(["Engine", "WER, %"], [[name, f"{float(rate):.2f}"] for name, rate in rates.items()])
    if not gaps:
        return all(own <= rate for rate in others.values())
    hallucinated = words_in_gaps(results[0], gaps)
    print(
        f"\nfluister's words in {sum(gap.end - gap.start for gap in gaps):.0f} s of gaps: {len(hallucinated)}",
        *hallucinated,
    )
    return not hallucinated and all(own < rate for rate in others.values())


def _other_engines(options: Namespace, with_vad: bool) -> list[Engine]:
    found: list[tuple[Engine, Command]] = []
    if "faster-whisper" in options.other_engines:
        found.append((faster_whisper(1, options), ["--vad"]))
    if "whisper.cpp" in options.other_engines:
        if with_vad and options.whisper_cpp_vad_model is None:
            raise BenchmarkError("--part gaps needs --whisper-cpp-vad-model, or --peers faster-whisper.")
        vad_flags = ["--vad", "--vad-model", str(options.whisper_cpp_vad_model)]
        found.append((whisper_cpp(options.whisper_cpp_model, options), vad_flags))
    others = [engine for engine, _ in found]
    return others + [_with_flags(*pair) for pair in found] if with_vad else others


def _with_flags(engine: Engine, vad_flags: Command) -> Engine:
    return replace(engine, name=f"{engine.name}, VAD", command=lambda *job: [*engine.command(*job), *vad_flags])


def _error_rate_of(engine: Engine, clips: Sequence[Clip], options: Namespace) -> Fraction:
    cache = ResultCache(options.work, "trust", options.model, engine.name, engine.version)
    texts = []
    for clip in clips:
        if (result := cache.get(clip)) is None:
            print(f"{engine.name}: {clip.path.name}", file=sys.stderr)
            with staged([clip]) as files:
                run(engine.command(files, clip.language), environment=environment(options))
                result = {"text": engine.read_text(files[0])}
            cache.put(clip, result)
        texts.append(result["text"])
    return word_error_rate(clips, texts)
