"""Diarization errors and speed, against senko."""

import argparse
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import options as shared
from benchmarks.manifest import read_manifest, read_manifests
from benchmarks.process import describe_machine, run
from benchmarks.sound import RATE, read_sound, write_wav
from benchmarks.speaker_scores import (
    TimeErrors,
    Turn,
    Word,
    read_rttm,
    read_spoken_words,
    speaker_at,
    time_errors,
    wrong_speaker_share,
)
from benchmarks.spliced_conversations import splice_set
from benchmarks.table import print_table

MAX_WRONG_WORDS_PERCENT = 2
MIN_SPEED_RATIO = 3
MIN_SECONDS_OF_A_VOICE = 40


@dataclass(frozen=True)
class Result:
    seconds: float
    # senko gives its turns in two forms. It is scored with the one that suits it better.
    forms: Sequence[Sequence[Turn]]


Results = Mapping[Path, Result]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("speech", type=Path, help="the folder of manifests")
    parser.add_argument("--seed", type=int, default=3, help="of the spliced conversations; default: %(default)s")
    parser.add_argument("--senko", type=Path, default=shared.BUILD / "senko-venv", help="its Python environment")
    shared.add_program_options(parser)
    shared.add_helpers_option(parser)
    shared.add_work_option(parser)


def main(options: argparse.Namespace) -> bool:
    folder = options.work / "speakers"
    embedding = next(options.senko.rglob("campplus_cn_en_common.pt"))
    transcripts = {}
    for clip in read_manifest(options.speech / "conversations.tsv"):
        reference = next(path for path in map(clip.path.with_suffix, (".turns.tsv", ".stm")) if path.exists())
        transcripts[as_wav(clip.path, folder)] = read_spoken_words(reference)
    meetings = sorted(options.speech.glob("conversations/meetings/*.rttm"))
    timed_sets = {
        "meetings": {as_wav(path.with_suffix(".flac"), folder): read_rttm(path) for path in meetings},
        "spliced": splice_set(voices_in(options.speech), options.seed, folder),
    }
    chapters = [as_wav(clip.path, folder) for clip in read_manifest(options.speech / "chapters.tsv")]
    files = [*transcripts, *(path for recordings in timed_sets.values() for path in recordings), *chapters]
    ours = run_fluister(files, embedding, options)
    theirs = run_senko(files, options)

    def labelled_segments(path: Path) -> list[dict[str, list[dict[str, str | float]]]]:
        flags = ("--language", "en", "--diarize", "--speaker-model", embedding, "-f", "json", "-o", "-", "--quiet")
        return list(json.loads(run([shared.built(options.fluister, "release"), path, *flags]))["segments"])

    print(describe_machine(options.threads))
    checks = [
        report_words(
            transcripts, lambda path: [word for part in labelled_segments(path) for word in part["words"]], theirs
        ),
        report_times(timed_sets, ours, theirs),
        report_single_readers(chapters, ours, theirs),
        report_speed(files, ours, theirs),
    ]
    return all(checks)


def as_wav(path: Path, folder: Path) -> Path:
    copy = folder / f"{path.stem}.wav"
    write_wav(copy, read_sound(path))
    return copy


def voices_in(speech: Path) -> dict[str, list[Path]]:
    """Groups the clips by the start of their names, which in LibriSpeech is the reader."""
    clips = read_manifests([speech / "clean.tsv", speech / "other.tsv"])
    voices = {clip.path.name.split("-")[0] for clip in clips}
    groups = {voice: [clip for clip in clips if clip.path.name.startswith(f"{voice}-")] for voice in voices}
    return {
        voice: [clip.path for clip in own]
        for voice, own in groups.items()
        if sum(clip.seconds for clip in own) >= MIN_SECONDS_OF_A_VOICE
    }


def run_fluister(files: Sequence[Path], embedding: Path, options: argparse.Namespace) -> Results:
    program = shared.built(options.helpers / "fluister-diarize", "test")
    results = map(json.loads, run([program, embedding, str(options.threads), *files]).splitlines())
    return {
        file: Result(result["seconds"], [[Turn(*turn) for turn in result["turns"]]])
        for file, result in zip(files, results, strict=True)
    }


def run_senko(files: Sequence[Path], options: argparse.Namespace) -> Results:
    environment = {"OMP_NUM_THREADS": str(options.threads), "PYTHONPATH": os.fspath(shared.REPOSITORY / "bench")}
    run([options.senko / "bin/python", "-m", "benchmarks.run_senko", *files], environment=environment)
    results = {file: json.loads(Path(f"{file}.senko").read_text()) for file in files}
    return {
        file: Result(result.pop("seconds"), [[Turn(*turn) for turn in turns] for turns in result.values()])
        for file, result in results.items()
    }


def count_speakers(turns: Iterable[Turn]) -> int:
    return len({turn.speaker for turn in turns})


def report_words(
    references: Mapping[Path, Sequence[Word]],
    words_of: Callable[[Path], list[dict[str, str | float]]],
    theirs: Results,
) -> bool:
    rows, passed = [], True
    for path, reference in references.items():
        words = words_of(path)
        ours = [(str(word["word"]), str(word["speaker"])) for word in words]
        others = [
            [(str(word["word"]), speaker_at(turns, float(word["start"]), float(word["end"]))) for word in words]
            for turns in theirs[path].forms
        ]
        best = min(others, key=lambda labelled: wrong_speaker_share(reference, labelled))
        counts = [len({speaker for _, speaker in labelled}) for labelled in (reference, ours, best)]
        shares = [wrong_speaker_share(reference, labelled) for labelled in (ours, best)]
        passed &= counts[0] == counts[1] and shares[0] <= MAX_WRONG_WORDS_PERCENT
        rows.append([path.stem, *map(str, counts), *(f"{share:.1f}" for share in shares)])
    print_table(
        ["Recording", "Speakers", "fluister finds", "senko finds", "fluister's wrong words, %", "senko's"], rows
    )
    return passed


def score_set(references: Mapping[Path, Sequence[Turn]], results: Results) -> tuple[TimeErrors, int]:
    """Returns the errors, and how many recordings have the right number of speakers."""
    scores = [
        (
            sum(map(time_errors, references.values(), found), TimeErrors()),
            sum(count_speakers(a) == count_speakers(b) for a, b in zip(references.values(), found, strict=True)),
        )
        for found in zip(*(results[path].forms for path in references), strict=True)
    ]
    return min(scores, key=lambda score: score[0].rate())


def report_times(sets: Mapping[str, Mapping[Path, Sequence[Turn]]], ours: Results, theirs: Results) -> bool:
    rows, passed = [], True
    for name, references in sets.items():
        scores = {"fluister": score_set(references, ours), "senko": score_set(references, theirs)}
        passed &= scores["fluister"][0].rate() < scores["senko"][0].rate()
        for engine, (errors, right) in scores.items():
            parts = [
                f"{100 * part / errors.speech:.1f}" for part in (errors.missed, errors.false_alarm, errors.confused)
            ]
            rows.append([name, engine, f"{errors.rate():.1f}", *parts, f"{right} of {len(references)}"])
    print_table(["Set", "Engine", "DER, %", "Missed", "False alarm", "Confused", "Right count"], rows)
    return passed


def report_single_readers(chapters: Sequence[Path], ours: Results, theirs: Results) -> bool:
    counts = [[count_speakers(results[path].forms[-1]) for path in chapters] for results in (ours, theirs)]
    print(f"Speakers in the chapters: fluister {counts[0]}, senko {counts[1]}")
    return set(counts[0]) == {1}


def report_speed(files: Sequence[Path], ours: Results, theirs: Results) -> bool:
    audio = sum(len(read_sound(file)) for file in files) / RATE
    mine, other = (sum(result.seconds for result in results.values()) for results in (ours, theirs))
    print(f"{audio:.0f} s of audio: fluister {mine:.1f} s, senko {other:.1f} s, ratio {other / mine:.2f}")
    return other / mine >= MIN_SPEED_RATIO
