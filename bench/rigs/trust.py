"""Compares word error rates with the peers' on long recordings, and looks for words where nobody speaks."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from rigs.cache import Json, ResultCache
from rigs.engines import Engine, environment, faster_whisper, whisper_cpp
from rigs.errors import RigError
from rigs.gapped_recording import Gap, assemble
from rigs.manifest import Clip, read_manifest, read_manifests
from rigs.options import add_program_options, add_work_option, built, flags
from rigs.process import Command, run, staged
from rigs.program import Fluister, Settings
from rigs.scoring import word_error_rate
from rigs.table import print_table

PARTS = ("gaps", "chapters")
PEERS = ("faster-whisper", "whisper.cpp")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("speech", type=Path, help="the folder with the manifests")
    parser.add_argument("--model", default="small", help="default: %(default)s")
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--peers-only", action="store_true", help="only make their transcripts, which are kept")
    parser.add_argument("--flags", type=flags, default=(), help="added to fluister's: --flags='--stretch 4'")
    parser.add_argument("--whisper-cpp", type=Path, metavar="PROGRAM", help="the path of its whisper-cli")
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
    """Those that reach into one at all."""
    words = (word for segment in result["segments"] for word in segment["words"])
    return [word["word"] for word in words if any(word["end"] > gap.start and word["start"] < gap.end for gap in gaps)]


def _check(part: str, clips: Sequence[Clip], gaps: Sequence[Gap], options: Namespace) -> bool:
    peers = {peer.name: _peer_rate(peer, clips, options) for peer in _peers(options, with_detection=bool(gaps))}
    if options.peers_only:
        return True
    settings = Settings(options.model, flags=(*options.flags, *(["--word-timestamps"] if gaps else [])))
    results = Fluister(built(options.fluister, "release"), options.threads).transcribe(clips, "en", settings)
    own = word_error_rate(clips, [result["text"] for result in results])
    print(f"{part}: {sum(clip.seconds for clip in clips):.0f} s, model {options.model}\n")
    rates = {"fluister": own} | peers
    print_table(["Engine", "WER, %"], [[name, f"{float(rate):.2f}"] for name, rate in rates.items()])
    if not gaps:
        return all(own <= rate for rate in peers.values())
    invented = words_in_gaps(results[0], gaps)
    print(f"\nfluister's words in {sum(gap.end - gap.start for gap in gaps):.0f} s of gaps: {len(invented)}", *invented)
    return not invented and all(own < rate for rate in peers.values())


def _peers(options: Namespace, with_detection: bool) -> list[Engine]:
    found: list[tuple[Engine, Command]] = []
    if "faster-whisper" in options.peers:
        found.append((faster_whisper(1, options), ["--vad"]))
    if "whisper.cpp" in options.peers:
        if with_detection and options.whisper_cpp_vad_model is None:
            raise RigError("The gaps need --whisper-cpp-vad-model, or --peers faster-whisper.")
        detection = ["--vad", "--vad-model", str(options.whisper_cpp_vad_model)]
        found.append((whisper_cpp(options.whisper_cpp_model, options), detection))
    peers = [peer for peer, _ in found]
    return peers + [_with_flags(*pair) for pair in found] if with_detection else peers


def _with_flags(peer: Engine, detection: Command) -> Engine:
    return replace(peer, name=f"{peer.name}, VAD", command=lambda *job: [*peer.command(*job), *detection])


def _peer_rate(peer: Engine, clips: Sequence[Clip], options: Namespace) -> Fraction:
    cache = ResultCache(options.work, "trust", options.model, peer.name, peer.version)
    texts = []
    for clip in clips:
        if (result := cache.get(clip)) is None:
            print(f"{peer.name}: {clip.path.name}", file=sys.stderr)
            with staged([clip]) as files:
                run(peer.command(files, clip.language), environment=environment(options))
                result = {"text": peer.read_text(files[0])}
            cache.put(clip, result)
        texts.append(result["text"])
    return word_error_rate(clips, texts)
